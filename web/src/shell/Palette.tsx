import { useState } from "preact/hooks";
import { useGet } from "../api/hooks";
import type { List, WorkflowName } from "../api/types";
import { Dialog } from "../components/Dialog";
import { Icon, type IconName } from "../components/Icon";
import { go, links } from "../lib/location";
import { sectionsFor } from "./sections";
import { useSession } from "./session";

interface Target {
  label: string;
  href: string;
  icon: IconName;
  key?: string;
}

const mostShown = 12;

function targetsOfId(id: string): Target[] {
  if (/^rs_\w+$/.test(id)) return [{ label: `Run set ${id}`, href: links.runSet(id), icon: "runs" }];
  if (/^run_\w+$/.test(id)) return [{ label: `Run ${id}`, href: links.run(id), icon: "runs" }];
  return [];
}

export function Palette({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState(0);
  const workflows = useGet<List<WorkflowName>>("/workflows?limit=1000").data?.data ?? [];
  const all: Target[] = [
    ...sectionsFor(useSession().account.admin),
    { label: "New workflow", href: "#/editor", icon: "plus" },
    ...workflows.map(({ name }): Target => ({ label: name, href: links.workflow(name), icon: "workflow" })),
    ...targetsOfId(typed.trim()),
  ];
  const targets = all
    .filter(({ label }) => label.toLowerCase().includes(typed.trim().toLowerCase()))
    .slice(0, mostShown);

  const open = (target?: Target) => {
    if (!target) return;
    go(target.href);
    onClose();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown") setChosen(Math.min(chosen + 1, targets.length - 1));
    else if (event.key === "ArrowUp") setChosen(Math.max(chosen - 1, 0));
    else if (event.key === "Enter") open(targets[chosen]);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog label="Go to" size="palette" onClose={onClose}>
      <input
        role="combobox"
        aria-expanded
        aria-controls="targets"
        aria-activedescendant={`target-${chosen}`}
        aria-label="Go to"
        placeholder="A page, a workflow, or the id of a run or run set"
        onKeyDown={onKeyDown}
        onInput={(event) => {
          setTyped(event.currentTarget.value);
          setChosen(0);
        }}
      />
      <ul id="targets" role="listbox">
        {targets.map((target, index) => (
          <li
            key={target.href}
            id={`target-${index}`}
            role="option"
            aria-selected={index === chosen}
            onClick={() => open(target)}
          >
            <Icon name={target.icon} />
            <span class="grow">{target.label}</span>
            {target.key && (
              <>
                <kbd>G</kbd>
                <kbd>{target.key.toUpperCase()}</kbd>
              </>
            )}
          </li>
        ))}
        {targets.length === 0 && <li class="muted">Nothing matches.</li>}
      </ul>
    </Dialog>
  );
}
