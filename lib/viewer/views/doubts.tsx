import { filtersText } from "../model/figures.ts";
import type { PageDoubt } from "../schema.ts";
import type { PageProps } from "./page.ts";

const HEADINGS: Record<PageDoubt["group"], string> = {
  warning: "Warnings",
  unnamed: "Samples with no name",
  callers: "Callers that are unnamed or missing",
  unverified: "Binaries that are not verified",
  note: "Notes",
};

export function sentence(text: string): string {
  // A message may start with a path or a name, whose letters must stay as they are.
  const capitalized = text.replace(
    /^(?:the|no|it|its|an?|this|stacks|nothing|only) /,
    (word) => word[0].toUpperCase() + word.slice(1),
  );
  return capitalized.endsWith(".") ? capitalized : `${capitalized}.`;
}

function Doubt({ doubt: { group, percent, subject, text, fix, tried = [] } }: { doubt: PageDoubt }) {
  return (
    <li class={group}>
      {subject && (
        <h3>
          <b>{percent!.toFixed(2)}%</b> of the samples, in <span class="mono">{subject}</span>
        </h3>
      )}
      <p>{sentence(text)}</p>
      {fix && (
        <p>
          <b>Fix:</b> {fix}
        </p>
      )}
      {tried.length > 0 && (
        <details>
          <summary>Paths tried</summary>
          <pre>{tried.join("\n")}</pre>
        </details>
      )}
    </li>
  );
}

export function DoubtsTab({ page: { profile: { doubts, filters, about } } }: PageProps) {
  return (
    <div class="doubts" tabIndex={0}>
      {Object.entries(HEADINGS).map(([name, heading]) => {
        const own = doubts.filter(({ group }) => group === name);
        return own.length > 0 && (
          <section key={name}>
            <h2>{heading}</h2>
            <ul>{own.map((doubt, index) => <Doubt key={index} doubt={doubt} />)}</ul>
          </section>
        );
      })}
      {doubts.length === 0 && <p>The recording gives no cause for doubt.</p>}
      <h2>How the page was made</h2>
      <dl>
        {[["Filters", filtersText(filters) || "None"], ...about].map(([label, text]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
