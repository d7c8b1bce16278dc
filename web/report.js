// Shows a /report document. The arithmetic is the sidecar's; this only lays it out.

import { byId, element, show } from "./dom.js";
import { showEngine } from "./engine.js";
import { showGpus } from "./plots.js";
import { Table } from "./table.js";
import * as units from "./units.js";

const marked = (flag, mark, format) => (value, row) =>
  (row[flag] && value != null ? mark : "") + format(value, row);
const estimate = (format) => marked("estimated", "~", format);

const SHARE = { title: "Share", key: "share", format: estimate(units.percent) };
const TIME = { title: "Time", key: "ns", format: estimate(units.time) };
const CALLS = { title: "Calls", key: "calls", format: estimate(units.count) };
const MEDIAN = { title: "Median", key: "p50_ns", format: units.time };
const P99 = { title: "p99", key: "p99_ns", format: units.time };
const TIMINGS = [
  SHARE, TIME, CALLS,
  { title: "Mean", key: "mean_ns", format: units.time },
  { title: "Min", key: "min_ns", format: marked("extremes_bounded", "≥ ", units.time) },
  MEDIAN, P99,
  { title: "Max", key: "max_ns", format: marked("extremes_bounded", "≤ ", units.time) },
];
const CATEGORY = { title: "Category", key: "category", format: units.text, isText: true };
const LIBRARY = { title: "Library", key: "library", format: units.text, isText: true };
const NODES = { title: "Nodes", key: "nodes", format: units.count };
const BYTES = { title: "Bytes", key: "bytes", format: estimate(units.bytes) };
const BANDWIDTH = { title: "Bandwidth", key: "bytes_per_second", format: units.bandwidth };

const variantsOf = (row) => (row.variants.every((v) => v.name === "other") ? [] : row.variants);
// Without traced replays, a graph's nodes are known but not their times.
const insideOf = (graph) => [
  ...variantsOf(graph), ...(graph.kernels.length ? graph.kernels : graph.contents),
];

const kernels = new Table("kernels", [CATEGORY, LIBRARY, ...TIMINGS], variantsOf);
const graphs = new Table("graphs", [NODES, ...TIMINGS], insideOf);
const copies = new Table("copies", [TIME, CALLS, BYTES, BANDWIDTH], variantsOf);
const waits = new Table("waits", [TIME, CALLS, MEDIAN, P99]);
const ranges = new Table("ranges", [
  { title: "GPU time", key: "gpu_ns", format: estimate(units.time) },
  { title: "Calls", key: "calls", format: units.count },
  { title: "GPU mean", key: "gpu_mean_ns", format: estimate(units.time) },
  { title: "Host time", key: "host_ns", format: units.time },
  { title: "Host mean", key: "host_mean_ns", format: units.time },
]);
const inOwnUnit = (value, probe) => (probe.is_time ? units.time : units.number)(value);
const probes = new Table("probes", [
  { title: "Type", key: "type", format: units.text, isText: true },
  { title: "Value", key: "value", format: inOwnUnit },
  { title: "Count", key: "count", format: units.count },
  { title: "Mean", key: "mean", format: inOwnUnit },
  { title: "Median", key: "p50", format: inOwnUnit },
  { title: "p95", key: "p95", format: inOwnUnit },
  { title: "Max", key: "max", format: marked("extremes_bounded", "≤ ", inOwnUnit) },
]);

function showIfAny(table, rows) {
  byId(table.id).parentElement.hidden = !rows.length;
  table.show(rows);
}

function showFacts(report) {
  const sampled = report.coverage != null && report.coverage < 0.995;
  byId("command").textContent = report.command ?? "";
  byId("facts").textContent = [
    report.host,
    report.mode && `${report.mode} mode`,
    `covers ${units.time(report.duration_ns)}`,
    sampled && `${units.percent(report.coverage)} of it traced`,
    report.kernels.some((kernel) => kernel.estimated) && "~ marks an estimate",
  ].filter(Boolean).join(" · ");
}

function category({ name, ns, share }) {
  const bar = element("div", { class: "bar" });
  bar.style.width = `${100 * share}%`;
  return element("div", { class: "category" }, name, bar,
    element("span", { class: "number" }, units.percent(share)),
    element("span", { class: "number muted" }, units.time(ns)));
}

const finding = ({ title, evidence, next_step }) =>
  element("p", {}, element("b", { class: "warning" }, title), element("br"), evidence,
    element("br"), element("span", { class: "muted" }, next_step));

const openWait = ({ pid, kind, ns }) =>
  element("p", { class: "muted" }, `Process ${pid} has been in a ${kind} wait for ${units.time(ns)}.`);

const error = ({ level, message, exception, log_ns }) =>
  element("div", {},
    element("p", {},
      element("span", { class: "muted" }, new Date(log_ns / 1e6).toLocaleTimeString()), " ",
      element("b", { class: level }, level), " ", message),
    exception && element("pre", {}, exception));

export function showKernels(report) {
  const wanted = byId("search").value.toLowerCase();
  const found = report.kernels.filter((kernel) =>
    [kernel.name, kernel.short_name, kernel.category, kernel.library].some((text) =>
      text?.toLowerCase().includes(wanted)));
  const cut = report.kernels.length < report.kernel_count;
  byId("kernel-count").textContent = `${found.length} of ${report.kernel_count}` +
    (cut ? `, among the ${report.kernels.length} largest` : "");
  kernels.show(found);
}

export function showReport(report) {
  showFacts(report);
  showGpus(report);
  showEngine(report);
  show("categories", report.categories.map(category), "No GPU work was seen.");
  show("findings", report.findings.map(finding), "None.");
  showKernels(report);
  graphs.show(report.graphs);
  showIfAny(ranges, report.ranges);
  showIfAny(probes, report.probes);
  copies.show(report.copies);
  waits.show(report.waits);
  show("open-waits", report.open_waits.map(openWait));
  show("errors", report.errors.map(error).reverse(), "None.");
}
