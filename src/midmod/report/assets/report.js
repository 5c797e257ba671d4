// Users' text only ever reaches the page through append(), which makes text nodes.
const MOST_MATCHES = 8;
const WIDE = 420;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function dataOf(node) {
  return JSON.parse(node.querySelector("script").textContent);
}

// A chart's title and legend come wrapped for a phone.
function spreadOut(spec) {
  const title = spec.title?.text.join(" ");
  if (title?.length <= WIDE / 8) spec.title.text = title;
  for (const { encoding } of spec.layer) {
    if (encoding?.color?.legend?.columns) encoding.color.legend.columns = 3;
  }
}

async function draw(figure) {
  const spec = dataOf(figure);
  if (figure.clientWidth >= WIDE) spreadOut(spec);
  const holder = element("div", {});
  figure.append(holder);
  // With ast, Vega interprets its expressions, so the page's policy need not allow eval.
  const { view } = await vegaEmbed(holder, spec, { actions: false, renderer: "svg", ast: true });
  const name = spec.description.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60);
  const saving = (format) => async () => {
    const href = await view.toImageURL(format, format === "png" ? 2 : 1);
    element("a", { href, download: `${name.replace(/^-|-$/g, "")}.${format}` }).click();
  };
  const buttons = ["svg", "png"].map((format) =>
    element("button", { onclick: saving(format) }, `Save ${format.toUpperCase()}`),
  );
  figure.append(element("figcaption", {}, ...buttons));
}

function percent(share) {
  return share >= 0.995 ? ">99%" : `${Number((100 * share).toPrecision(2))}%`;
}

function edgeTable(index, title, edges, other) {
  const rows = edges.slice(0, index.edgesEachWay).map((edge) => {
    const [chance, low, high, raising, lowering] = edge.slice(2);
    const [id, handle] = index.names[edge[other]];
    const words = (reasons) => reasons.map((reason) => index.reasons[reason]).join("; ");
    const against = lowering.length ? `Against: ${words(lowering)}` : "";
    return element(
      "tr",
      {},
      element("td", {}, handle || id, element("small", {}, handle && id)),
      element(
        "td",
        { className: "number" },
        percent(chance),
        element("small", {}, `${percent(low)} to ${percent(high)}`),
      ),
      element(
        "td",
        { className: "long" },
        element("div", {}, words(raising)),
        element("div", { className: "against" }, against),
      ),
    );
  });
  const head = element(
    "tr",
    {},
    element("th", {}, other ? "Follower" : "Followee"),
    element("th", { className: "number" }, "Chance"),
    element("th", {}, "Why: the follower…"),
  );
  const table = element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
  return element(
    "div",
    { className: "table", hidden: !rows.length },
    element("p", { className: "table-title" }, title),
    element("div", { className: "scroll" }, table),
  );
}

function describe(index, [person, drawn, made]) {
  const [id, handle] = index.names[person];
  const edgesAt = (end) => index.edges.filter((edge) => edge[end] === person);
  return [
    element(
      "p",
      { className: "finding" },
      element("b", {}, handle || id),
      handle && ` (${id})`,
      ` is expected to draw ${drawn} reposts and make ${made} in ${index.days} days.`,
    ),
    edgeTable(index, "Likeliest to pass on its posts", edgesAt(0), 1),
    edgeTable(index, "Whose posts it is likeliest to pass on", edgesAt(1), 0),
  ];
}

function setUpSearch(box) {
  const index = dataOf(box);
  const [input, status, matches, shown] = ["input", ".status", ".matches", ".account"].map(
    (selector) => box.querySelector(selector),
  );
  const folded = (text) => text.normalize("NFKC").toLowerCase().trim().replace(/^@/, "");
  const namesOf = (account) => index.names[account[0]].map(folded);

  function choose(account, button) {
    for (const each of matches.children) each.ariaPressed = each === button;
    shown.replaceChildren(...describe(index, account));
  }

  function search() {
    const query = folded(input.value);
    const isExact = (account) => Boolean(query) && namesOf(account).includes(query);
    const found = index.accounts
      .filter((account) => namesOf(account).some((name) => name.includes(query)))
      .sort((one, other) => isExact(other) - isExact(one));
    const buttons = found.slice(0, MOST_MATCHES).map((account) => {
      const [id, handle] = index.names[account[0]];
      return element("button", { onclick: (event) => choose(account, event.target) }, handle || id);
    });
    status.textContent = found.length
      ? `Showing ${buttons.length} of ${found.length.toLocaleString("en")} ${query ? "found" : "accounts"}.`
      : "None of the accounts that this search covers has that handle or id.";
    matches.replaceChildren(...buttons);
    shown.replaceChildren();
    buttons[0]?.click();
  }

  input.addEventListener("input", search);
  search();
}

function unfoldForPrint() {
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details:not([open])")];
    for (const details of opened) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of opened) details.open = false;
  });
}

unfoldForPrint();
document.querySelectorAll("#search").forEach(setUpSearch);
for (const figure of document.querySelectorAll("figure")) {
  await draw(figure);
  await new Promise((resolve) => setTimeout(resolve)); // Lets the page paint between charts.
}
document.body.dataset.ready = "";
