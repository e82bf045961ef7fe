(() => {
  const COLOURS = ["#2f7ed8", "#e0812b", "#1d9a6c", "#a05cc8", "#d6536d", "#2aa6b8", "#8c8f2a", "#7a8596"];
  const HEIGHT = 200;
  const tables = JSON.parse(document.getElementById("charts").dataset.series);
  const theme = (name) => getComputedStyle(document.body).getPropertyValue(name);
  const number = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

  function span(seconds) {
    const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
    const [size, unit] = units.find(([each]) => Math.abs(seconds) >= 2 * each) ?? [0.001, "ms"];
    return seconds === 0 ? "0" : `${Number((seconds / size).toPrecision(3))} ${unit}`;
  }

  function draw(measure, format) {
    const box = document.getElementById(measure);
    const shown = tables.filter((table) => table[measure].some((value) => value !== null));
    if (shown.length === 0) {
      box.textContent = "Nothing to show yet.";
      return;
    }
    const axis = { stroke: theme("--faint"), grid: { stroke: theme("--line"), width: 1 }, ticks: { show: false } };
    const time = (seconds) => new Date(seconds * 1000).toISOString();
    const label = (seconds, step) => {
      const [from, to] = step >= 86400 ? [5, 10] : step >= 60 ? [11, 16] : step >= 1 ? [11, 19] : [14, 23];
      return time(seconds).slice(from, to);
    };
    const chart = new uPlot(
      {
        width: box.clientWidth,
        height: HEIGHT,
        tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
        scales: { y: { range: (_, least, most) => [Math.min(0, least), most > 0 ? most * 1.1 : 1] } },
        axes: [
          { ...axis, size: 30, space: 70, values: (_, ticks, __, ___, step) => ticks.map((tick) => label(tick, step)) },
          { ...axis, size: 62, values: (_, ticks) => ticks.map((tick) => format(tick)) },
        ],
        series: [
          { label: "UTC", value: (_, seconds) => (seconds === null ? "" : time(seconds).slice(0, 19).replace("T", " ")) },
          ...shown.map((table) => ({
            label: table.name,
            stroke: COLOURS[tables.indexOf(table) % COLOURS.length],
            width: 2,
            spanGaps: true,
            points: { show: true, size: 4 },
            value: (_, value) => (value === null || value === undefined ? "" : format(value)),
          })),
        ],
      },
      uPlot.join(shown.map((table) => [table.time, table[measure]])),
      box,
    );
    addEventListener("resize", () => chart.setSize({ width: box.clientWidth, height: HEIGHT }));
  }

  draw("throughput", number);
  draw("duration", span);
  draw("lag", span);
})();
