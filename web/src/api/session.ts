import { keep, randomId } from "../lib/storage";
import { Store } from "../lib/store";

const name = "otium.key";

// Each sign-out leaves a new mark in localStorage. A tab is signed in only while the mark is the one that it
// signed in under, so even a tab that was asleep or unloaded at the time finds out.
const markName = "otium.sign-out";
const presentMark = () => localStorage.getItem(markName) ?? "";
let mark = sessionStorage.getItem(name) ? (sessionStorage.getItem(markName) ?? "") : presentMark();

export const apiKey = new Store(sessionStorage.getItem(name) ?? localStorage.getItem(name));

export function signIn(key: string, remember: boolean): void {
  mark = presentMark();
  keep(sessionStorage, markName, mark);
  if (!remember || !keep(localStorage, name, key)) keep(sessionStorage, name, key);
  apiKey.value = key;
}

function signThisTabOut(): void {
  sessionStorage.removeItem(name);
  apiKey.value = null;
}

/** For a key that the server refuses. Tabs that have another key go on. */
export function forgetKey(): void {
  if (localStorage.getItem(name) === apiKey.value) localStorage.removeItem(name);
  signThisTabOut();
}

/** Signs every tab of this browser out. */
export function signOut(): void {
  localStorage.removeItem(name);
  keep(localStorage, markName, randomId());
  signThisTabOut();
}

/** The key to send now: empty once any tab has signed out. */
export function presentKey(): string {
  if (apiKey.value !== null && mark !== presentMark()) signThisTabOut();
  return apiKey.value ?? "";
}

presentKey();
addEventListener("storage", presentKey);
