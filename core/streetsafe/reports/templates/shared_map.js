// The list, filters and photos of a shared map. reports/shared_map.py builds the data.
// It extends the page's folium map, `map_page`, and uses `decodeIntegers` of that map's plugin.
// `stretchIndex` is a stretch's row index in that data, its rank minus 1. Text is never parsed as HTML.
(() => {
  "use strict";
  const PAGE_SIZE = 50, HIDDEN_CLASS = 255, UNLOCATED = -1, MOBILE_MAX_WIDTH = 760;
  const getElement = (id) => document.getElementById(id);
  const { stretches, packages, photos, rankedCount, rankTemplate, tiers, verdicts } = JSON.parse(getElement("data").textContent);
  const stretchIndices = stretches.titles.map((_, stretchIndex) => stretchIndex);
  const packageItems = packages?.items ?? [];
  if (packages) stretches.colourings.unshift(packages.colouring);
  const photosByStretch = new Map();
  for (const photo of photos) photosByStretch.set(photo.stretchIndex, [...(photosByStretch.get(photo.stretchIndex) ?? []), photo]);
  let matches = stretchIndices, listedCount = 0, listScroll = 0, selectedIndex = null, selectedPackage = null, photo = null, stretchLayer, viewportLayer, request_id = 0;

  function createElement(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  // Returns the paths of each stretch as lists of [lat, lon].
  function unpackPaths({ positions, lengths, geometry_indices }) {
    const degrees = decodeIntegers(positions), geometryIndices = decodeIntegers(geometry_indices), pathsByStretch = stretchIndices.map(() => []);
    let cursor = 0;
    decodeIntegers(lengths).forEach((length, pathIndex) => {
      const path = [];
      for (; path.length < length; cursor += 2) path.push([degrees[cursor + 1] / 1e6, degrees[cursor] / 1e6]);
      pathsByStretch[geometryIndices[pathIndex]].push(path);
    });
    return pathsByStretch;
  }

  const paths = window.map_page ? unpackPaths(stretches.stretchLayer) : [];
  const getColouring = () => stretches.colourings[getElement("colouring").selectedIndex];
  const getColour = (stretchIndex) => getColouring().entries[getColouring().classes[stretchIndex]][0];
  const getTitle = (stretchIndex) => stretches.titles[stretchIndex] ?? getElement("list").dataset.unlocated;
  const listProblemTitles = (stretchIndex) => stretches.problems[stretchIndex].map(([kind]) => stretches.problemTitles[kind]);
  const findLeastSafePhoto = (stretchIndex) => photosByStretch.get(stretchIndex)?.reduce((first, second) => (second.score < first.score ? second : first));
  const normaliseText = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const searchTexts = stretchIndices.map((stretchIndex) => normaliseText([getTitle(stretchIndex), ...listProblemTitles(stretchIndex)].join("\n")));

  const view = window.map_page?.packedLayers, mapSpec = view?.getSpec();
  if (view) Object.assign(view.handlers, { click: (_lat, _lon, hit) => hit && openStretch(hit.index, { pan_only: true }), home: closeStretch });

  function renderMap() {
    if (!view) return;
    const layers = [...mapSpec.layers, stretchLayer, viewportLayer];
    if (getColouring() === packages?.colouring) layers.push(packages.markers);
    if (paths[selectedIndex]) {
      const colour = getColour(selectedIndex);
      layers.push({ id: `selectedIndex ${selectedIndex} ${colour}`, kind: "highlight", paths: paths[selectedIndex], colour });
      if (photo) layers.push({ id: `photo ${photos.indexOf(photo)}`, kind: "ring", location: photo.location, heading: photo.heading });
    }
    const { title, entries } = getColouring();
    view.setSpec({ ...mapSpec, layers: layers.filter(Boolean), legend: { title, entries, note: "" } });
  }

  function requestViewport(indices, pan_only = false) {
    const bounds = L.latLngBounds(indices.flatMap((stretchIndex) => paths[stretchIndex].flat()));
    viewportLayer = { id: "viewport", kind: "viewport", bounds: bounds.toBBoxString().split(",").map(Number), request_id: ++request_id, pan_only };
  }

  function createListItem(stretchIndex) {
    const textColumn = createElement("span", {}, createElement("b", {}, getTitle(stretchIndex)));
    const button = createElement("button", { onclick: () => openStretch(stretchIndex) }, textColumn);
    if (stretchIndex !== UNLOCATED) {
      // An unlabelled number could be confused with the number of a package.
      const rank = rankedCount ? [rankTemplate.replace("{rank}", stretchIndex + 1)] : [];
      const details = [...rank, tiers[stretches.tiers[stretchIndex]], ...listProblemTitles(stretchIndex).slice(0, 3)];
      textColumn.append(createElement("small", {}, details.join(" · ")));
      button.prepend(createElement("i", { style: `background: ${getColour(stretchIndex)}` }));
    }
    if (photosByStretch.has(stretchIndex)) button.append(createElement("img", { src: findLeastSafePhoto(stretchIndex).url, alt: "" }));
    return createElement("li", {}, button);
  }

  function createPackageItem(item) {
    const textColumn = createElement("span", {}, createElement("b", {}, item.title), createElement("small", {}, item.details));
    const properties = { onclick: () => togglePackage(item), ariaPressed: String(item === selectedPackage) };
    return createElement("li", {}, createElement("button", properties, createElement("i", { style: `background: ${item.colour}` }), textColumn));
  }

  // Restricts the map and the list to the stretches of `item`, or lifts that restriction.
  function togglePackage(item) {
    selectedPackage = item === selectedPackage ? null : item;
    closeStretch();
    applyFilters();
  }

  function appendListPage() {
    getElement("list").append(...matches.slice(listedCount, listedCount + PAGE_SIZE).map(createListItem));
    listedCount += PAGE_SIZE;
    getElement("more").hidden = listedCount >= matches.length;
  }

  function applyFilters() {
    const searchTerms = normaliseText(getElement("search").value).split(/\s+/), tier = getElement("tier").value, kind = getElement("kind").value;
    matches = stretchIndices.filter(
      (stretchIndex) =>
        searchTerms.every((term) => searchTexts[stretchIndex].includes(term)) &&
        (!selectedPackage || selectedPackage.stretchIndices.includes(stretchIndex)) &&
        (!tier || stretches.tiers[stretchIndex] === tier) &&
        (!kind || stretches.problems[stretchIndex].some(([problemKind]) => String(problemKind) === kind)),
    );
    const classes = new Uint8Array(stretchIndices.length).fill(HIDDEN_CLASS), isFiltered = matches.length < stretchIndices.length;
    for (const stretchIndex of matches) classes[stretchIndex] = getColouring().classes[stretchIndex];
    const colours = [...getColouring().entries.map(([colour]) => colour), ...stretches.stretchLayer.colours];
    stretchLayer = { ...stretches.stretchLayer, id: `stretches ${++request_id}`, classes, colours, tooltips: stretches.titles };
    if (selectedPackage) viewportLayer = { id: "viewport", kind: "viewport", bounds: selectedPackage.bounds, request_id: ++request_id, pan_only: false };
    else if (isFiltered && matches.length) requestViewport(matches);
    else if (viewportLayer && !isFiltered) viewportLayer = { ...viewportLayer, bounds: mapSpec.bounds, request_id: ++request_id, pan_only: false };
    getElement("count").textContent = getElement("count").dataset.text.replace("{count}", matches.length.toLocaleString("en"));
    getElement("no-matches").hidden = matches.length > 0 || !isFiltered;
    getElement("list").replaceChildren(...(photosByStretch.has(UNLOCATED) && !isFiltered ? [createListItem(UNLOCATED)] : []));
    getElement("package-list").replaceChildren(...packageItems.map(createPackageItem));
    listedCount = 0;
    appendListPage();
    renderMap();
  }

  function showPhoto(nextPhoto) {
    photo = nextPhoto;
    getElement("figure").hidden = !photo;
    getElement("no-photo").hidden = Boolean(photo);
    if (photo) {
      const stretchPhotos = photosByStretch.get(selectedIndex), position = stretchPhotos.indexOf(photo);
      getElement("photo").src = photo.url;
      getElement("caption").textContent = `${position + 1} / ${stretchPhotos.length} · ${photo.caption}`;
      getElement("previous").disabled = position === 0;
      getElement("next").disabled = position === stretchPhotos.length - 1;
    }
    renderMap();
  }

  function moveToAdjacentPhoto(offset) {
    const stretchPhotos = photosByStretch.get(selectedIndex);
    if (stretchPhotos) showPhoto(stretchPhotos[stretchPhotos.indexOf(photo) + offset] ?? photo);
  }

  function renderDetails(stretchIndex) {
    const [verdict, colour] = verdicts[stretches.verdicts[stretchIndex]];
    const texts = {
      verdict,
      "stretch-tier": stretches.tiers[stretchIndex] === "fine" ? "" : tiers[stretches.tiers[stretchIndex]],
      score: stretches.scores[stretchIndex],
      rank: `${(stretchIndex + 1).toLocaleString("en")} / ${rankedCount.toLocaleString("en")}`,
      chance: stretches.probabilities[stretchIndex],
      length: stretches.lengths[stretchIndex],
      photos: stretches.photoCounts[stretchIndex],
    };
    for (const [id, text] of Object.entries(texts)) getElement(id).textContent = text;
    getElement("verdict").style.borderColor = colour;
    const rows = stretches.problems[stretchIndex].map(([kind, length, status, internalText]) =>
      createElement("div", {}, createElement("dt", {}, stretches.problemTitles[kind], createElement("small", {}, internalText)), createElement("dd", {}, `${length} · ${status}`)),
    );
    getElement("problems").replaceChildren(...rows);
    getElement("stretch-packages").replaceChildren(...packageItems.filter((item) => item.stretchIndices.includes(stretchIndex)).map(createPackageItem));
  }

  function openStretch(stretchIndex, { pan_only = false } = {}) {
    const panel = document.querySelector("main");
    if (selectedIndex === null) listScroll = panel.scrollTop;
    selectedIndex = stretchIndex;
    getElement("browse").hidden = true;
    getElement("stretch").hidden = false;
    getElement("stretch-title").textContent = getTitle(stretchIndex);
    getElement("stretch-title").focus();
    getElement("details").hidden = stretchIndex === UNLOCATED;
    if (stretchIndex !== UNLOCATED) {
      renderDetails(stretchIndex);
      requestViewport([stretchIndex], pan_only);
    }
    showPhoto(findLeastSafePhoto(stretchIndex));
    panel.scrollTop = 0;
  }

  function closeStretch() {
    selectedIndex = photo = null;
    getElement("stretch").hidden = true;
    getElement("browse").hidden = false;
    document.querySelector("main").scrollTop = listScroll;
    renderMap();
  }

  for (const [name, title] of Object.entries(tiers)) getElement("tier").add(new Option(title, name));
  stretches.problemTitles.forEach((title, kind) => getElement("kind").add(new Option(title, kind)));
  for (const { title } of stretches.colourings) getElement("colouring").add(new Option(title));
  getElement("colouring-label").hidden = stretches.colourings.length < 2;
  getElement("packages").hidden = !packages;
  getElement("rank-row").hidden = getElement("chance-row").hidden = !rankedCount;
  getElement("map").hidden = getElement("filters").hidden = !mapSpec;
  document.body.classList.toggle("no-map", !mapSpec);
  getElement("filters").oninput = applyFilters;
  getElement("filters").onsubmit = (event) => {
    event.preventDefault();
    getElement("search").blur();
  };
  getElement("more").onclick = appendListPage;
  getElement("back").onclick = closeStretch;
  getElement("previous").onclick = () => moveToAdjacentPhoto(-1);
  getElement("next").onclick = () => moveToAdjacentPhoto(1);
  getElement("open-about").onclick = () => getElement("about").showModal();
  document.onkeydown = ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") moveToAdjacentPhoto(key === "ArrowLeft" ? -1 : 1);
  };
  // An expanded legend would cover half of the map on a phone.
  if (view && innerWidth <= MOBILE_MAX_WIDTH) document.querySelector(".streetsafe-legend").open = false;
  // The first fit, with only the roads, left no room for the legend.
  if (view) view.viewState.bounds = null;
  applyFilters();
  if (!mapSpec && photos.length) openStretch(UNLOCATED);
})();
