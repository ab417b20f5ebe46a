import { unlessUnreachable } from "../../bytes/error.ts";
import { fileSource } from "../../host/file.ts";
import { type Dso, internalsOf } from "../../dso/dso.ts";
import type { SearchOptions } from "../../dso/search/request.ts";
import type { FileIdentity } from "../../host/file_identity.ts";
import type { Host } from "../../host/host.ts";
import { localArchitecture } from "../../host/local_system.ts";
import type { Recording } from "../../recording/stream/events.ts";
import type { RecordingInput } from "../../recording/stream/input.ts";
import { Binaries } from "./binaries.ts";
import { IdentityCheck } from "../identity/check.ts";
import { JitSources } from "./jit_code.ts";
import type { PackedBinary } from "../model/pack_manifest.ts";
import { Sites } from "../model/sites.ts";
import type { StackSurvey } from "../model/stack_survey.ts";

/** An opened recording, and where its files are to be found. */
export interface ProfileSource {
  readonly path: string;
  readonly recording: Recording;
  /** The files of the recording itself. */
  readonly inputs: readonly RecordingInput[];
  readonly file?: FileIdentity;
  readonly host: Host;
  /** The recording was made on this machine, and `host` is this machine's tree. */
  readonly isHere: boolean;
  readonly options: SearchOptions;
  readonly packed?: ReadonlyMap<string, PackedBinary>;
  readonly onProgress?: (share: number) => void;
}

/** When the recording's file was last written. Its binaries were built before then. */
export function recordedAt({ path }: ProfileSource): number | undefined {
  return unlessUnreachable(() => fileSource(path).modifiedAt);
}

/** What every pass over one recording shares: its binaries, and the names found so far. */
export class Session {
  readonly recording: Recording;
  readonly binaries: Binaries;
  readonly jitSources: JitSources;
  /** The first of several merged recordings lists them all, and a pass over the profile reads each in turn. */
  readonly parts: Session[] = [this];
  /** That of the latest pass over this recording. */
  survey: StackSurvey | undefined;
  readonly arch: string;
  readonly onProgress: ProfileSource["onProgress"];

  readonly #shared: { sites: Sites; readonly dsos: Map<string, Dso> };

  /** A session shares its sites and DSOs with `first`, so that merged recordings read each binary once. */
  constructor(readonly source: ProfileSource, first?: Session) {
    this.#shared = first ? first.#shared : { sites: new Sites(), dsos: new Map() };
    const { recording, options, host, packed } = source;
    const { facts } = recording;
    // A recording that does not name its kernel must not be taken for one of the kernel that runs here.
    const release = options.release ?? facts.release ?? "unknown";
    const arch = options.arch ?? facts.arch ?? undefined;
    const identity = new IdentityCheck(recording, source.file, source.isHere);
    this.recording = recording;
    this.binaries = new Binaries(
      facts,
      { ...options, release, arch },
      host,
      identity,
      packed,
      this.#shared.dsos,
    );
    this.jitSources = new JitSources(this.binaries);
    this.arch = arch ?? localArchitecture();
    this.onProgress = source.onProgress;
  }

  get sites(): Sites {
    return this.#shared.sites;
  }

  get warnings(): string[] {
    const { host, isHere, options } = this.source;
    const opened = [...this.binaries.all()].filter(({ isOpen }) => isOpen).map(({ dso }) => dso);
    const isForeign = host.isLocal && !isHere && options.root === undefined;
    const guessed = opened.filter((dso) => {
      const { kind, buildId } = internalsOf(dso).request;
      return isForeign && kind === "user" && !buildId && dso.elf;
    });
    return [
      ...new Set([
        ...this.recording.facts.warnings,
        ...opened.flatMap(({ warnings }) => warnings),
        ...guessed.slice(0, 1).map(({ path }) =>
          `the recording may be of another machine, and has no build id for ${path}` +
          `${
            guessed.length > 1 ? ` and ${guessed.length - 1} more` : ""
          }: names from the files here may be wrong, so give --root`
        ),
      ]),
    ];
  }

  /** Makes later passes look every address up again. A pass that has already begun keeps its names. */
  forgetNames(): void {
    this.#shared.sites = new Sites();
    for (const { binaries } of this.parts) binaries.renew();
  }
}
