import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Profile } from "../model/profile.ts";
import { findFunctions, type Matches } from "../model/search.ts";
import { type View, viewFromHash, viewToHash } from "../model/view.ts";
import type { Page } from "./page.ts";

/** The view that the address holds, and the function that changes both. */
export function useAddress(profile: Profile): [View, Page["go"]] {
  const [view, setView] = useState(() => viewFromHash(location.hash, profile));
  const latest = useRef(view);
  useLayoutEffect(() => {
    const read = () => setView(latest.current = viewFromHash(location.hash, profile));
    addEventListener("popstate", read);
    return () => removeEventListener("popstate", read);
  }, []);
  return [view, (changes, kind = "push") => {
    const next = { ...latest.current, ...changes };
    if (viewToHash(next) === viewToHash(latest.current)) return;
    setView(latest.current = next);
    try {
      history[kind === "push" ? "pushState" : "replaceState"](null, "", viewToHash(next));
    } catch {
      // A sandboxed frame has no address to change, and Safari limits how often it may be. The view still works.
    }
  }];
}

export function useDarkTheme(): boolean {
  const [query] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const [isDark, setDark] = useState(query.matches);
  useEffect(() => {
    query.onchange = () => setDark(query.matches);
  }, []);
  return isDark;
}

export interface SearchResult {
  /** The text that this is the result for. */
  readonly query: string;
  readonly matches?: Matches;
  readonly refusal?: string;
}

export function useSearch(profile: Profile, query: string): SearchResult {
  const [result, setResult] = useState<SearchResult>({ query: "" });
  useLayoutEffect(() => {
    if (query === "") return setResult({ query });
    const stopper = new AbortController();
    const finish = (outcome: Omit<SearchResult, "query">) =>
      stopper.signal.aborted || setResult({ query, ...outcome });
    findFunctions(profile, query, stopper.signal).then(
      (matches) => finish({ matches }),
      ({ message }) => finish({ refusal: message }),
    );
    return () => stopper.abort();
  }, [query]);
  return result;
}

/** The size and position of a scrolling element, so that only what is in sight need be drawn. */
export function useViewport() {
  const ref = useRef<HTMLDivElement>(null);
  const [viewport, setViewport] = useState({ width: 0, height: 0, top: 0 });
  useLayoutEffect(() => {
    const element = ref.current!;
    const measure = () =>
      setViewport({ width: element.clientWidth, height: element.clientHeight, top: element.scrollTop });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure);
    measure();
    return () => observer.disconnect();
  }, []);
  /** If the row that starts at `top` is out of sight, scrolls it to the middle. `covered` pixels are under a heading. */
  const bringIntoSight = (top: number, height: number, covered = 0) => {
    const { scrollTop, clientHeight } = ref.current!;
    const room = clientHeight - covered;
    if (top < scrollTop || top + height > scrollTop + room) {
      ref.current!.scrollTop = top - (room - height) / 2;
    }
  };
  return { ref, ...viewport, bringIntoSight };
}

/** Clears a canvas, and gives it the pixels that the screen has. Drawing is then in CSS pixels. */
export function freshContext(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
): CanvasRenderingContext2D {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d")!;
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
