/** What the server says, begun with a capital and with its `names` set as code. */
export function Message({ text }: { text: string }) {
  const parts = text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()).split(/`([^`]+)`/);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 ? (
          <code key={index} class="name">
            {part}
          </code>
        ) : (
          part
        ),
      )}
    </>
  );
}
