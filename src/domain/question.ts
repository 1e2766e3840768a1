/** Something that the model wants to know from the user. */
export interface Question {
  toolCallId: string;
  text: string;
  options?: string[];
}
