import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

interface PageProps {
  title: string;
  parents?: { label: string; href: string }[];
  badge?: ComponentChildren;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  fill?: boolean;
  children: ComponentChildren;
}

export function Page({ title, parents, badge, about, actions, fill, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Otium`;
  }, [title]);
  return (
    <div class={fill ? "page fill" : "page"}>
      <header class="page-header">
        <div>
          {parents && (
            <nav class="crumbs" aria-label="Breadcrumbs">
              {parents.map(({ label, href }) => (
                <a key={href} href={href}>
                  {label}
                </a>
              ))}
            </nav>
          )}
          <div class="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <p class="about">{about}</p>}
        </div>
        <div class="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  title?: string;
  actions?: ComponentChildren;
  padded?: boolean;
  children: ComponentChildren;
}

export function Card({ title, actions, padded, children }: CardProps) {
  return (
    <section class="card" aria-label={title}>
      {title && (
        <header>
          <h2>{title}</h2>
          <div class="row">{actions}</div>
        </header>
      )}
      {padded ? <div class="padded stack">{children}</div> : children}
    </section>
  );
}

export const Stats = ({ children }: { children: ComponentChildren }) => <dl class="stats">{children}</dl>;

export function Stat({
  label,
  note,
  children,
}: {
  label: string;
  note?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
      {note && <dd class="note">{note}</dd>}
    </div>
  );
}
