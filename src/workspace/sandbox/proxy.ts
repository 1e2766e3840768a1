import { lookup } from "node:dns";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { type AddressInfo, BlockList, connect, type LookupFunction, type Server, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { allowsHost } from "./hosts.ts";

const MAX_REMEMBERED = 5;

const THIS_MACHINE = new BlockList();
THIS_MACHINE.addSubnet("0.0.0.0", 8);
THIS_MACHINE.addSubnet("127.0.0.0", 8);
THIS_MACHINE.addSubnet("169.254.0.0", 16);
THIS_MACHINE.addSubnet("::", 127, "ipv6");
THIS_MACHINE.addSubnet("fe80::", 10, "ipv6");

/** Whoever owns an allowed name chooses its address, and may not choose the user's own machine. */
const lookUpRemote: LookupFunction = (hostname, options, done) =>
  lookup(hostname, { ...options, all: true }, (error, found = []) => {
    const usable = found.filter(
      ({ address, family }) => hostname === "localhost" || !THIS_MACHINE.check(address, family === 6 ? "ipv6" : "ipv4"),
    );
    const [first] = usable;
    if (!first) done(error ?? new Error(`${hostname} leads to a local address`), "");
    else done(null, options.all ? usable : first.address, first.family);
  });

/** The one way out of the sandbox: an HTTP proxy that serves only the allowed hosts. */
export class HostProxy {
  readonly port: number;
  readonly #listener: Server;
  readonly #allowed: () => readonly string[];
  readonly #sockets = new Set<Socket>();
  readonly #refused = new Set<string>();

  constructor(listener: Server, allowed: () => readonly string[]) {
    this.port = (listener.address() as AddressInfo).port;
    this.#listener = listener;
    this.#allowed = allowed;
    const http = createServer((incoming, response) => this.#forward(incoming, response));
    http.on("connect", (incoming, socket, early) => this.#tunnel(incoming, socket, early));
    listener.on("error", () => {}).unref();
    listener.on("connection", (socket) => {
      this.#sockets.add(socket.on("error", () => {}).on("close", () => this.#sockets.delete(socket)));
      http.emit("connection", socket);
    });
  }

  /** The hosts that were refused since the last call. */
  takeRefused(): string[] {
    const hosts = [...this.#refused];
    this.#refused.clear();
    return hosts;
  }

  close(): void {
    this.#listener.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #admit(address: string): { host: string; port: number; url: URL } | undefined {
    const url = URL.canParse(address) ? new URL(address) : undefined;
    if (url?.protocol !== "http:") return undefined;
    const port = Number(url.port || 80);
    if (allowsHost(this.#allowed(), url.hostname, port)) return { host: url.hostname.replace(/[[\]]/g, ""), port, url };
    if (this.#refused.size < MAX_REMEMBERED) this.#refused.add(`${url.hostname.slice(0, 253)}:${port}`);
    return undefined;
  }

  #forward(incoming: IncomingMessage, response: ServerResponse): void {
    const target = this.#admit(incoming.url ?? "");
    if (!target) return void response.writeHead(403).end("The sandbox does not allow this host.\n");
    const { host, port, url } = target;
    const { "proxy-connection": _connection, "proxy-authorization": _authorization, ...headers } = incoming.headers;
    const outgoing = request({
      host,
      port,
      method: incoming.method,
      path: url.pathname + url.search,
      headers: { ...headers, host: url.host },
      lookup: lookUpRemote,
      agent: false,
    });
    outgoing.on("response", (answer) => {
      // Node refuses to send a status under 100, which its parser accepts.
      response.writeHead(answer.statusCode && answer.statusCode >= 100 ? answer.statusCode : 502, answer.rawHeaders);
      pipeline(answer, response, () => {});
    });
    outgoing.on("error", ({ message }) =>
      response.headersSent ? response.destroy() : response.writeHead(502).end(`${message}\n`),
    );
    response.on("close", () => outgoing.destroy());
    incoming.pipe(outgoing);
  }

  #tunnel(incoming: IncomingMessage, socket: Duplex, early: Buffer): void {
    const target = this.#admit(`http://${incoming.url}`);
    if (!target) return void socket.end("HTTP/1.1 403 The sandbox does not allow this host\r\n\r\n");
    const unreachable = (): void => void socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
    const remote = connect({ host: target.host, port: target.port, lookup: lookUpRemote }, () => {
      remote.off("error", unreachable).write(early);
      socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
      pipeline(socket, remote, socket, () => {});
    });
    remote.on("error", unreachable);
    socket.on("close", () => remote.destroy());
  }
}
