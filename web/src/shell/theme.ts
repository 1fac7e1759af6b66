import { keep } from "../lib/storage";

const name = "otium.theme";
const root = document.documentElement;

root.dataset.theme = localStorage.getItem(name) ?? "system";

/** Switching back to what the system prefers follows the system again. */
export function switchTheme(): void {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === opposite ? "system" : opposite;
  keep(localStorage, name, root.dataset.theme);
}
