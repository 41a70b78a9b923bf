// The last step: the report, and all that can be downloaded.

import { download, fileUrl, post } from "../lib/api.js";
import { linkTo } from "../lib/app.js";
import { html, useEffect, useRef, useState } from "../lib/ui.js";
import { counted } from "../lib/words.js";
import { closeDialog, Dialog, openDialog } from "../parts/dialog.js";
import { Field } from "../parts/fields.js";
import { Icon } from "../parts/icons.js";
import { reporting, say } from "../parts/toast.js";
import { nameRun } from "../project/progress.js";
import { usePublished } from "../project/published.js";
import { changeProject, current, inProject, isBusy, isRunDue, sendFile } from "../project/state.js";
import { HEADING } from "../setup/setup.js";

const DOWNLOADS = [
  ["docx", "Word", "The whole report, to edit"],
  ["xlsx", "Excel", "The register, quantities and bill"],
  ["dxf", "DXF", "Marked drawings and maps, for CAD"],
  ["gpkg", "GeoPackage", "For a GIS; needs positions"],
  ["geojson", "GeoJSON", "For web maps; needs positions"],
  ["zip", "Report and tables", "HTML and CSV in one ZIP"],
];

function Standing({ project }) {
  const { required, pending, failed } = project.counts;
  const isUnfinished = isRunDue(project) || pending > 0;
  const isReady = !required && !isUnfinished;
  const remedy = isRunDue(project) && !isBusy(project) && `Press ${nameRun(project)}, above.`;
  const gaps = [
    isUnfinished && "The photos are not all inspected as they are now.",
    remedy,
    failed && `${counted(failed, "photo")} could not be inspected.`,
  ];
  return html`
    <div id="standing" class="notice ${isReady ? "good" : ""}">
      <b>${isReady ? "Ready to sign" : isUnfinished ? "Not finished" : "Draft"}</b>
      ${required > 0 && html`<a href=${linkTo(project.id, "review")}>${counted(required, "decision")} to make</a>`}
      ${isReady && html`<span>All that decides a grade is reviewed.</span>`}
      ${gaps.filter(Boolean).map((gap) => html`<span>${gap}</span>`)}
    </div>
  `;
}

function Download({ format: [kind, title, about], isReady }) {
  const [isSaving, setSaving] = useState(false);
  const save = reporting(async () => {
    setSaving(true);
    const headers = await download(inProject(`exports/${kind}`), current.project.name).finally(() => setSaving(false));
    const leftOut = Number(headers.get("X-Left-Out"));
    say(leftOut ? `It leaves out ${counted(leftOut, "crack")} in photos without a position or a scale.` : null);
  });
  return html`
    <button class="start" disabled=${isSaving || !isReady} onClick=${save}>
      ${isSaving ? html`<i class="spinner" />` : html`<${Icon} name="download" />`}<b>${title}</b><small>${about}</small>
    </button>
  `;
}

function TemplateDialog({ hasTemplate, refresh }) {
  const remove = reporting(() => post(inProject("template/remove")).then(refresh).then(closeDialog));
  const extra = hasTemplate && html`<button type="button" class="link" onClick=${remove}>Use none</button>`;
  return html`
    <${Dialog} title="Your firm's Word file" extra=${extra} onSubmit=${({ file }) => sendFile("template", file).then(refresh)}>
      <${Field} label="A .docx or .dotx" name="file" type="file" hint="The report keeps its styles, header, footer and logo." required />
    <//>
  `;
}

const IssueDialog = ({ refresh }) => html`
  <${Dialog} title="Issue this report?" confirm="Issue" onSubmit=${() => post(inProject("issues")).then(refresh)}>
    <p>A dated copy of it is kept, as web pages, in Word and in Excel. Later edits do not change that copy.</p>
  <//>
`;

export function Report() {
  const { project } = current.use();
  const { version, placeholder, refresh, warning, issues = [], has_template: hasTemplate } = usePublished();
  const frame = useRef();
  const { setup } = project.plan;
  const [isSigning, setSigning] = useState(false);
  const sign = reporting(({ target }) => {
    setSigning(true);
    return changeProject("setup", { [target.name]: target.value }).finally(() => setSigning(false));
  });
  // The click that prints may also end the typing of a name, which the report must show first.
  const [loaded, setLoaded] = useState(null);
  const [isToPrint, setToPrint] = useState(false);
  const isReady = Boolean(version) && !isSigning;
  useEffect(() => void (version || setLoaded(null)), [version]);
  useEffect(() => {
    if (!isToPrint || !isReady || loaded !== version) return;
    setToPrint(false);
    frame.current.contentWindow.print();
  }, [isToPrint, isReady, loaded]);
  const address = `${fileUrl(project.id, "results/report.html")}?${version}`;
  return html`
    <div class="split">
      ${placeholder ?? html`<iframe ref=${frame} title="The report" src=${address} onLoad=${() => setLoaded(version)} />`}
      <aside class="side stack">
        <${Standing} project=${project} />
        ${warning && html`<p class="notice error" role="alert">${warning}</p>`}
        <div class="columns signing">
          <${Field} name="inspector" label=${HEADING.inspector} value=${setup.inspector} onChange=${sign} />
          <${Field} name="date" label=${HEADING.date} value=${setup.date} onChange=${sign} />
        </div>
        <button class="primary" disabled=${isToPrint} onClick=${() => setToPrint(true)}>
          ${isToPrint ? html`<i class="spinner" />` : html`<${Icon} name="print" />`}Print, or save as PDF
        </button>
        <div class="downloads">
          ${DOWNLOADS.map((one) => html`<${Download} format=${one} isReady=${isReady} />`)}
        </div>
        <button class="link" onClick=${() => openDialog(TemplateDialog, { hasTemplate, refresh })}>
          ${hasTemplate ? "Change your firm's Word file…" : "Use your firm's Word file…"}
        </button>
        <button disabled=${!isReady} onClick=${() => openDialog(IssueDialog, { refresh })}>Issue this report…</button>
        ${issues.map((name) => html`<button class="link" onClick=${reporting(() => download(inProject(`issues/${encodeURIComponent(name)}`), name))}>${name}</button>`)}
      </aside>
    </div>
  `;
}
