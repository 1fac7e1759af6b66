import { Store, useStore } from "../lib/store";
import { Icon } from "./Icon";

const shown = new Store<{ text: string; icon: "check" | "alert" } | null>(null);
let timer = 0;

export function toast(text: string, icon: "check" | "alert" = "check"): void {
  shown.value = { text, icon };
  clearTimeout(timer);
  timer = window.setTimeout(() => (shown.value = null), icon === "alert" ? 10_000 : 4000);
}

export function Toast() {
  const message = useStore(shown);
  return (
    <div role="status">
      {message && (
        <p class="toast">
          <Icon name={message.icon} />
          {message.text}
        </p>
      )}
    </div>
  );
}
