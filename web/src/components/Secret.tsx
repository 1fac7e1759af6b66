import { apiKey } from "../api/session";
import { useLeaveWarning } from "../lib/hooks";
import { Store, useStore } from "../lib/store";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { TextBlock } from "./Text";

interface Secret {
  label: string;
  secret: string;
}

const revealed = new Store<Secret | null>(null);
const close = () => (revealed.value = null);

// Whoever signs in next must not see it.
apiKey.subscribe(close);

/** Shows a secret that the server gives only once. */
export function reveal(label: string, secret: string): void {
  revealed.value = { label, secret };
}

function Shown({ label, secret }: Secret) {
  useLeaveWarning();
  return (
    <Dialog label={label} isHeldOpen onClose={close}>
      <div class="stack">
        <h2>Copy it now</h2>
        <p>This is the only time that it is shown.</p>
        <TextBlock label={label} value={secret} />
        <footer class="row">
          <Button look="primary" onClick={close}>
            Done
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}

export function SecretDialog() {
  const shown = useStore(revealed);
  return shown && <Shown {...shown} />;
}
