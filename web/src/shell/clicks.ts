// By the second click of a double click, the first has often put something else under the pointer: the next
// item's button, or that of a dialog. So the second click presses nothing.

const doubleClickMilliseconds = 500;
const nearPixels = 6;

export function ignoreSecondClicks(): void {
  let first: MouseEvent | undefined;
  const isNear = ({ clientX, clientY }: MouseEvent) =>
    first !== undefined && Math.hypot(clientX - first.clientX, clientY - first.clientY) <= nearPixels;

  // The browser counts the clicks of a mouse, but not always the taps of a finger.
  const isSecond = (click: MouseEvent) =>
    click.detail > 1 ||
    (isNear(click) && click.timeStamp - (first?.timeStamp ?? 0) < doubleClickMilliseconds);

  const onClick = (click: MouseEvent) => {
    const control = (click.target as Element).closest("button, a");
    const isByKeyboard = click.detail === 0;
    if (!control || isByKeyboard || control.closest(".pager")) return;
    if (isSecond(click)) {
      click.preventDefault();
      click.stopPropagation();
    } else {
      first = click;
    }
  };
  addEventListener("click", onClick, true);
  addEventListener("input", () => (first = undefined), true);
  addEventListener("pointermove", (move) => isNear(move) || (first = undefined), true);
}
