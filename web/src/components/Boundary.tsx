import { Component, type ReactNode } from "react";
import { Alert } from "./Basics";

interface Props {
  resetBy: string;
  children: ReactNode;
}

/** Keeps a fault in one view from blanking the whole page. */
export class Boundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate(before: Props) {
    if (this.state.error && before.resetBy !== this.props.resetBy) this.setState({ error: undefined });
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <div className="page">
        <Alert>This view could not be shown: {this.state.error.message}</Alert>
      </div>
    );
  }
}
