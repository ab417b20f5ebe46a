/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import { render } from "preact";
import { filtersText } from "./model/figures.ts";
import { decodeProfile, type Profile } from "./model/profile.ts";
import { App } from "./views/app.tsx";

function pageOf(profile: Profile) {
  document.title = profile.title;
  if (profile.events.length > 0) return <App profile={profile} />;
  const filters = filtersText(profile.filters);
  return <p class="empty">{profile.title} has no samples{filters && ` that match ${filters}`}.</p>;
}

const root = document.getElementById("app")!;
decodeProfile(document.getElementById("data")!.textContent!).then((profile) => {
  root.replaceChildren();
  render(pageOf(profile), root);
}).catch((error) =>
  root.firstElementChild!.textContent = `This page is damaged, or the browser is too old for it: ${error}`
);
