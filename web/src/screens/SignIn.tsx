import { api } from "../api/client";
import { useAction } from "../api/hooks";
import { signIn } from "../api/session";
import { Button } from "../components/Button";
import { Choice, Field, type Fields, Form } from "../components/Form";
import { Problem } from "../components/States";

async function check(fields: Fields): Promise<void> {
  const key = fields.text("key");
  await api.get("/account", { key });
  signIn(key, fields.raw("remember") !== "");
}

export function SignInScreen() {
  const { run, pending, error } = useAction();
  return (
    <main class="sign-in">
      <img src="portal/icon.svg" alt="" />
      <h1>Sign in to Otium</h1>
      <div class="card padded">
        <Form onSubmit={(fields) => run(() => check(fields))}>
          <Field
            label="API key"
            name="key"
            type="password"
            autocomplete="current-password"
            required
            autofocus
            pattern="\s*[!-~]+\s*"
            title="A key has no spaces or special characters"
            hint={
              <>
                The first one is in <code>admin.key</code>, in the server's data folder.
              </>
            }
          />
          <Choice name="remember" defaultChecked label="Stay signed in on this device" />
          <Problem error={error} />
          <Button type="submit" look="primary" busy={pending}>
            Sign in
          </Button>
        </Form>
      </div>
    </main>
  );
}
