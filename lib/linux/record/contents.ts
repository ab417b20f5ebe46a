import { ObjscopeError } from "../../bytes/error.ts";
import type { ByteSource } from "../../bytes/source.ts";
import { AtomicFile } from "../../host/output/atomic_file.ts";
import { blocksOf, ContentHash, keptContentPath } from "../../host/content_id.ts";
import { fileError } from "../../host/file.ts";
import { directoryName } from "../../host/host.ts";

/**
 * Computes the content id of a binary without a build id, and keeps a copy in `cache`. The first block is
 * read at once. Between later blocks this yields to the recorder, so that a large file causes no lost
 * samples. Resolves to undefined if `isUnchanged` says that the file changed meanwhile.
 */
export async function keepContent(
  source: ByteSource,
  isUnchanged: () => boolean,
  cache: string | undefined,
  warn: (message: string) => void,
): Promise<string | undefined> {
  using stack = new DisposableStack();
  let copy: AtomicFile | undefined;
  const tryCaching = (step: (cache: string) => void) => {
    try {
      if (cache) step(cache);
    } catch (error) {
      warn(
        `${source.name} is not kept in the build-id cache: ${(fileError(error, cache!) as Error).message}`,
      );
      cache = undefined;
    }
  };
  // The copy is named for its hash, which is known only at the end, so it starts under a random name.
  const unnamed = keptContentPath(cache ?? "", crypto.randomUUID());
  tryCaching(() => {
    Deno.mkdirSync(directoryName(unnamed), { recursive: true, mode: 0o700 });
    copy = stack.use(new AtomicFile(unnamed, 0o600, { replaces: "anything" }));
  });
  const hash = new ContentHash();
  try {
    let left = source.size;
    for (const block of blocksOf(source)) {
      hash.add(block);
      tryCaching(() => copy!.write(block));
      if ((left -= block.length) > 0) await new Promise((resolve) => setTimeout(resolve));
    }
  } catch (error) {
    if (error instanceof ObjscopeError) return undefined;
    throw error;
  }
  if (!isUnchanged()) return undefined;
  const id = hash.finish();
  // Replacing an earlier copy also repairs a damaged one.
  tryCaching((cache) => {
    copy!.commit();
    Deno.renameSync(unnamed, keptContentPath(cache, id));
  });
  return id;
}
