// A skill's history. Runs stand evenly apart, and no line joins two that were not like for like.
const { points, dimensions } = JSON.parse(document.getElementById("history").textContent);
const DIMENSION_COLOURS = ["#4c6ef5", "#e8590c", "#0ca678", "#be4bdb", "#c99700", "#868e96"];
const MARKS = ["circle", "rect", "triangle", "rectRot", "star", "crossRot"];

const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(2)}`;
const day = (point) => new Date(point.at).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
const broken = (colour) => ({ borderColor: ({ p1DataIndex }) => (points[p1DataIndex].changes.length ? "transparent" : colour) });

// A canvas cannot read light-dark(), but an element can.
function colour(name) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const found = getComputedStyle(probe).color;
  probe.remove();
  return found;
}

function draw(id, datasets, y, plugins) {
  const canvas = document.getElementById(id);
  if (!canvas) return;
  Chart.getChart(canvas)?.destroy();
  const labels = points.map((point, index) => [point.version === points[index - 1]?.version ? "" : `v${point.version}`, day(point)]);
  const title = ([{ dataIndex }]) => {
    const point = points[dataIndex];
    const changes = point.changes.length ? [`New ${point.changes.join(", ")}`] : [];
    return [`v${point.version} on ${point.model}, ${day(point)}`, ...changes];
  };
  new Chart(canvas, {
    type: "line",
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      onClick: (event, [first], { chartArea }) => first && event.y > chartArea.top && location.assign(`/runs/${points[first.index].run_id}`),
      scales: {
        x: { offset: true, grid: { display: false }, ticks: { maxRotation: 0 } },
        y: { ...y, grid: { color: ({ tick }) => colour(tick.value ? "line" : "edge") } },
      },
      plugins: { legend: plugins.legend, tooltip: { callbacks: { title, label: plugins.label } } },
    },
  });
}

function drawEffects() {
  // Pairwise and graded runs share the axis of the latest one.
  const { scale } = points.at(-1);
  const placed = (point, key) => (point[key] * scale) / point.scale;
  const tones = points.map(({ verdict }) => colour({ helps: "good", hurts: "bad" }[verdict] ?? "quiet"));
  const effects = { data: points.map((point) => placed(point, "mean")), pointRadius: 5, clip: false, pointBackgroundColor: tones, pointBorderColor: tones, borderWidth: 2, segment: broken(colour("accent")) };
  const intervals = { type: "bar", data: points.map((point) => [placed(point, "low"), placed(point, "high")]), barThickness: 4, backgroundColor: colour("edge") };
  const label = ({ dataIndex, datasetIndex }) => {
    const { mean, low, high } = points[dataIndex];
    return datasetIndex ? `95% interval ${signed(low)} to ${signed(high)}` : `Effect ${signed(mean)}`;
  };
  draw("effects", [effects, intervals], { min: -scale, max: scale }, { legend: { display: false }, label });
}

function drawDimensions() {
  const datasets = [...new Set(dimensions.flatMap(Object.keys))].map((name, index) => {
    const tint = DIMENSION_COLOURS[index % DIMENSION_COLOURS.length];
    const data = dimensions.map((shares) => shares[name] ?? null);
    return { label: name, data, borderColor: tint, backgroundColor: tint, borderWidth: 2, pointStyle: MARKS[index % MARKS.length], pointRadius: 5, clip: false, segment: broken(tint) };
  });
  const label = ({ dataset, raw }) => `${dataset.label}: ${Math.round(raw)}%`;
  draw("dimensions", datasets, { min: 0, max: 100 }, { legend: { labels: { usePointStyle: true } }, label });
}

function drawAll() {
  Chart.defaults.color = colour("quiet");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  drawEffects();
  drawDimensions();
}

drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
