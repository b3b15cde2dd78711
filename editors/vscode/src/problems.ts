/** A notification for as long as an interpreter is unusable. */

import * as vscode from "vscode";

export class Problems {
  private readonly closers = new Map<string, () => void>();

  /** Shows those that are new, and takes back those that are gone. */
  set(messages: string[]): void {
    for (const [message, close] of this.closers) {
      if (!messages.includes(message)) {
        this.closers.delete(message);
        close();
      }
    }
    for (const message of messages) {
      if (!this.closers.has(message)) {
        this.show(message);
      }
    }
  }

  /** A notification of progress is the only kind that an extension can close. Its button is named by a string. */
  private show(message: string): void {
    const closed = new Promise<void>((resolve) => this.closers.set(message, resolve));
    const options = {
      location: vscode.ProgressLocation.Notification,
      // A path from the workspace's settings must not become a link to a command.
      title: `livetype: ${message.replaceAll("](", "] (")}`,
      cancellable: "Choose Interpreter" as unknown as boolean,
    };
    void vscode.window.withProgress(options, (progress, button) => {
      progress.report({ increment: 100 });
      button.onCancellationRequested(() => vscode.commands.executeCommand("livetype.chooseInterpreter"));
      return closed;
    });
  }
}
