const drawings = {
  alert: "M8 14.25a6.25 6.25 0 1 0 0-12.5 6.25 6.25 0 0 0 0 12.5ZM8 5v3.5M8 11v.01",
  assets: "M8 2 2 5l6 3 6-3-6-3ZM2 8l6 3 6-3M2 11l6 3 6-3",
  check: "m3.5 8.5 3 3 6-7",
  clock: "M8 14.25a6.25 6.25 0 1 0 0-12.5 6.25 6.25 0 0 0 0 12.5ZM8 4.75V8l2.25 1.5",
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  download: "M8 2.5v8M4.75 7.25 8 10.5l3.25-3.25M2.5 13.5h11",
  external: "M8 8a2.75 2.75 0 1 0 0-5.5A2.75 2.75 0 0 0 8 8ZM2.75 13.5c.8-2 2.7-3 5.25-3s4.45 1 5.25 3",
  inbox: "M2 9l1.75-6h8.5L14 9v4H2V9ZM2 9h3.5l1 1.75h3l1-1.75H14",
  key: "M7.5 8.5a3 3 0 1 0-4.24 4.24A3 3 0 0 0 7.5 8.5ZM7.5 8.5 13 3M11 5l2 2",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  model: "M8 2c.5 3.5 2.5 5.5 6 6-3.5.5-5.5 2.5-6 6-.5-3.5-2.5-5.5-6-6 3.5-.5 5.5-2.5 6-6Z",
  plus: "M8 3v10M3 8h10",
  pool: "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.75v.01M5 11.25v.01",
  runs: "M1.75 8h2.75l2-5 3 10 2-5h2.75",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9ZM10.5 10.5l3 3",
  signOut: "M6 2.5H2.5v11H6M10.5 5l3 3-3 3M6.5 8h7",
  spending: "M3 13.5V9M8 13.5v-11M13 13.5V6",
  theme: "M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a4.75 4.75 0 0 0 7 7Z",
  tool: "M5.5 4 2 8l3.5 4M10.5 4 14 8l-3.5 4",
  upload: "M8 10.5v-8M4.75 5.75 8 2.5l3.25 3.25M2.5 13.5h11",
  value: "M3.5 6h9M3.5 10h9",
  webhook: "M14 2 2 6.5l5 2.5 2.5 5L14 2ZM7 9l3-3",
  workflow: "M2 2.5h5v4H2zM9 9.5h5v4H9zM4.5 6.5v3a2 2 0 0 0 2 2H9",
};

export type IconName = keyof typeof drawings;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={drawings[name]} />
    </svg>
  );
}
