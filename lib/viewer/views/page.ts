import type { Branch } from "../model/branches.ts";
import type { Profile } from "../model/profile.ts";
import type { Matches } from "../model/search.ts";
import type { Selection } from "../model/selection.ts";
import type { View } from "../model/view.ts";

/** What every view is given. */
export interface Page {
  readonly profile: Profile;
  readonly view: View;
  readonly selection: Selection;
  /** Of the flame graph and the call tree. */
  readonly root: Branch;
  /** The selected function, and its selected frame if it has one. */
  readonly functionId: number | undefined;
  readonly branch: Branch | undefined;
  /** Undefined while nothing is searched for. */
  readonly matches: Matches | undefined;
  readonly isDark: boolean;
  /** Changes the view. With `replace`, Back skips this change. */
  go(changes: Partial<View>, history?: "push" | "replace"): void;
  /** Selects a function, and brings its heaviest frame into sight. */
  reveal(functionId: number, history?: "push" | "replace"): void;
}

export interface PageProps {
  readonly page: Page;
}
