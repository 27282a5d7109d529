const FONT = { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3b4554" };
const AXIS = { automargin: true, gridcolor: "#edf0f4", zeroline: false, zerolinecolor: "#8a94a3", title: { standoff: 8 } };
const TEMPLATE = {
  layout: {
    font: FONT,
    xaxis: AXIS,
    yaxis: AXIS,
    margin: { l: 50, r: 10, t: 34, b: 40 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", tracegroupgap: 0 },
    hoverlabel: { namelength: -1 },
    showlegend: true,
  },
};
// Plotly's own choice of buttons has one that uploads the chart.
const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] };

function sortBy(heading) {
  const table = heading.closest("table");
  const other = { ascending: "descending", descending: "ascending" };
  const order = other[heading.ariaSort] ?? heading.dataset.first;
  for (const cell of table.tHead.rows[0].cells) cell.ariaSort = cell === heading ? order : null;
  const compare = "text" in heading.dataset ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const value = (row) => {
    let column = 0;
    return [...row.cells].find((cell) => (column += cell.colSpan) > heading.cellIndex)?.dataset.value ?? "";
  };
  // Each kind of supervision sorts by itself, and what has no value stays last.
  for (const body of table.tBodies) {
    const rows = [...body.rows].slice(1);
    const known = rows.filter(value).sort((a, b) => compare(value(a), value(b)) * (order === "ascending" ? 1 : -1));
    body.append(...known, ...rows.filter((row) => !value(row)));
  }
}

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function startChart(section, figures) {
  const plot = section.querySelector(".plot");
  const selects = [...section.querySelectorAll("select")];
  const agreeing = (choice, depth) => figures.filter((own) => choice.slice(0, depth).every((name, i) => own.choice[i] === name));
  const visible = new Map();
  let current;

  function show(figure) {
    current = figure;
    selects.forEach((select, depth) => {
      const names = new Set(agreeing(figure.choice, depth).map((own) => own.choice[depth]));
      select.replaceChildren(...[...names].map((name) => new Option(name, name, false, name === figure.choice[depth])));
      select.parentElement.hidden = new Set(figures.map((own) => own.choice[depth])).size < 2;
      select.disabled = names.size < 2;
    });
    // What was hidden by a click on the legend stays hidden in the next figure.
    for (const trace of plot.data ?? []) visible.set(trace.name, trace.visible);
    const { data, layout, x } = structuredClone(figure);
    const traces = data.map((trace) => ({ x, ...trace, visible: visible.get(trace.name) ?? trace.visible }));
    return Plotly.react(plot, traces, { height: 340, template: TEMPLATE, ...layout }, CONFIG);
  }

  selects.forEach((select, depth) => {
    select.onchange = () => {
      const choice = selects.map((own) => own.value);
      show(agreeing(choice, choice.length)[0] ?? agreeing(choice, depth + 1)[0]);
    };
  });
  for (const button of section.querySelectorAll(".steps button")) {
    button.onclick = () => show(figures.at((figures.indexOf(current) + Number(button.value)) % figures.length));
  }
  section.querySelector(".steps").hidden = false;
  if (figures.length < 2) section.querySelector(".pickers").remove();
  return show(figures.find((figure) => figure.first) ?? figures[0]);
}

for (const heading of document.querySelectorAll("th[data-first]")) heading.onclick = () => sortBy(heading);

const sections = document.querySelectorAll(".chart");
if (sections.length) {
  const [library, figures] = await Promise.all([unpack("plotly"), unpack("figures").then(JSON.parse)]);
  document.head.append(Object.assign(document.createElement("script"), { textContent: library }));
  for (const [index, section] of sections.entries()) {
    await startChart(section, figures[index]);
    await new Promise((resume) => setTimeout(resume)); // lets the reader scroll and click meanwhile
  }
}
document.body.dataset.ready = "";
