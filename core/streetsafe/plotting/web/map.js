// The script of the folium plugin `PackedLayers`. It renders the map specs of plotting/maps.py, with controls and a legend.

const HIT_TOLERANCE_PIXELS = 16; // Maximum distance from the pointer to a line or point.
const FIT_PADDING_PIXELS = 28; // Padding around fitted bounds.
const PANE_Z_INDICES = { roads: 150, labels: 160, glow: 390, highlight: 410, points: 420 }; // Tiles are at 200, and shapes at 400.

const convertToLatLngBounds = ([west, south, east, north]) => [[south, west], [north, east]];

function createControl(content, position) {
  L.DomEvent.disableClickPropagation(content);
  return Object.assign(L.control({ position }), { onAdd: () => content });
}

function renderLegend(container, legend) {
  container.hidden = !legend;
  if (!legend) return;
  const rows = legend.entries.map(([colour, label]) => {
    const row = createElement("div", "", label), swatch = createElement("i", "");
    swatch.style.background = colour;
    row.prepend(swatch);
    return row;
  });
  container.replaceChildren(createElement("summary", "", legend.title), ...rows, createElement("small", "", legend.note));
}

const escapeHtml = (text) => createElement("span", "", text).innerHTML;

// OpenStreetMap requires its credit to link to its copyright page.
const OSM_LINK = '<a href="https://www.openstreetmap.org/copyright" target="_blank" rel="noopener">OpenStreetMap</a>';
const formatAttribution = (text) => escapeHtml(text).replace("OpenStreetMap", OSM_LINK);

// The tiles' attribution is omitted if `roadAttribution` already contains it.
function createTileLayer({ url, attribution, max_zoom }, roadAttribution) {
  const tileAttribution = roadAttribution.includes(attribution) ? "" : formatAttribution(attribution);
  return L.tileLayer(url, { attribution: tileAttribution, maxNativeZoom: max_zoom, maxZoom: 19 });
}

// Sets and returns `map.packedLayers`, which has:
// - `setSpec(spec)`, which recreates only the layers whose ids changed, and `getSpec()`;
// - `handlers`, which may be given `click(lat, lon, hit)`, `home()` and `move()`;
// - `viewState`, the viewport as JSON-serialisable values. Those assigned before the first spec are restored.
function addPackedLayers(map) {
  const container = map.getContainer(), handlers = {}, viewState = {};
  container.classList.add("streetsafe-map");
  for (const [name, zIndex] of Object.entries(PANE_Z_INDICES)) map.createPane(name).style.zIndex = zIndex;
  map.attributionControl.setPrefix("Leaflet");
  const legend = Object.assign(createElement("details", "streetsafe-legend"), { open: true, hidden: true });
  const homeButton = createElement("button", "streetsafe-home");
  const tooltip = L.tooltip({ direction: "top", offset: [0, -10], className: "streetsafe-tooltip", opacity: 1 });
  const layerById = new Map();
  let spec, staticLayers = {}, hasViewport = false;

  // The legend covers the lower left corner. `bounds` is fitted beside or above it, whichever allows the higher zoom.
  function fitViewport(bounds, maxZoom) {
    const computeZoomExcluding = (width, height) =>
      map.getBoundsZoom(convertToLatLngBounds(bounds), false, L.point(2 * FIT_PADDING_PIXELS + width, 2 * FIT_PADDING_PIXELS + height));
    const isBesideLegend = computeZoomExcluding(legend.offsetWidth, 0) >= computeZoomExcluding(0, legend.offsetHeight);
    map.fitBounds(convertToLatLngBounds(bounds), {
      paddingTopLeft: [FIT_PADDING_PIXELS + (isBesideLegend ? legend.offsetWidth : 0), FIT_PADDING_PIXELS],
      paddingBottomRight: [FIT_PADDING_PIXELS, FIT_PADDING_PIXELS + (isBesideLegend ? 0 : legend.offsetHeight)],
      maxZoom,
      animate: false,
    });
  }

  const resetViewport = () => fitViewport(spec.bounds, 17);

  function applyViewportRequest({ bounds, request_id, pan_only }) {
    if (request_id === viewState.request_id) return;
    viewState.request_id = request_id;
    if (pan_only) map.panInside(L.latLngBounds(convertToLatLngBounds(bounds)).getCenter(), { padding: [90, 90] });
    else fitViewport(bounds, 16.5);
  }

  function hitTest(latlng) {
    const point = map.project(latlng, 0).divideBy(256), tolerance = HIT_TOLERANCE_PIXELS / (256 * 2 ** map.getZoom());
    for (const { id } of [...(spec?.layers ?? [])].reverse()) {
      const match = layerById.get(id)?.findNearest?.(point, tolerance);
      if (match) return { layerId: id, ...match };
    }
    return null;
  }

  // Tiles, attribution and labels rarely change, so any change recreates them all.
  function updateStaticLayers({ tiles, attribution, labels, language }) {
    const signature = JSON.stringify([tiles, attribution, labels]);
    if (signature === staticLayers.signature) return;
    staticLayers.parts?.forEach((part) => part.remove());
    container.lang = language;
    homeButton.textContent = labels.home;
    const parts = [
      L.control.zoom({ position: "topright", zoomInTitle: labels.zoom_in, zoomOutTitle: labels.zoom_out }),
      L.layerGroup([], { attribution: formatAttribution(attribution) }),
      ...tiles.map((tile) => createTileLayer(tile, attribution)),
    ];
    parts.forEach((part) => part.addTo(map));
    staticLayers = { signature, parts };
  }

  function renderLayers() {
    // A container of zero size would fit its bounds at the minimum zoom.
    if (!spec || !container.clientHeight || !container.clientWidth) return;
    map.invalidateSize();
    renderLegend(legend, spec.legend);
    if (String(spec.bounds) !== viewState.bounds) resetViewport();
    else if (!hasViewport) map.setView(viewState.centre, viewState.zoom, { animate: false });
    hasViewport = true;
    viewState.bounds = String(spec.bounds);
    updateStaticLayers(spec);
    const activeIds = new Set(spec.layers.map(({ id }) => id));
    for (const [id, { layer }] of layerById) {
      if (activeIds.has(id)) continue;
      layer.remove();
      layerById.delete(id);
    }
    spec.layers.filter(({ kind }) => kind === "viewport").forEach(applyViewportRequest);
    for (const layerSpec of spec.layers.filter(({ kind }) => kind !== "viewport")) {
      if (!layerById.has(layerSpec.id)) layerById.set(layerSpec.id, LAYER_FACTORIES[layerSpec.kind](layerSpec));
      const { layer } = layerById.get(layerSpec.id);
      layer.addTo(map);
      if (layer instanceof CanvasLayer) layer.getPane().append(layer._container);
    }
    storeViewport();
  }

  function storeViewport() {
    if (!hasViewport) return;
    Object.assign(viewState, { centre: map.getCenter(), zoom: map.getZoom() });
    handlers.move?.();
  }

  createControl(homeButton, "topleft").addTo(map);
  createControl(legend, "bottomleft").addTo(map);
  L.control.scale({ imperial: false, position: "bottomright" }).addTo(map);
  homeButton.onclick = () => {
    resetViewport();
    handlers.home?.();
  };
  map.on("moveend", storeViewport);
  map.on("click", ({ latlng }) => handlers.click?.(latlng.lat, latlng.wrap().lng, hitTest(latlng)));
  map.on("mouseout movestart", () => tooltip.remove());
  map.on("mousemove", ({ latlng, originalEvent }) => {
    const hit = originalEvent.buttons ? null : hitTest(latlng);
    container.classList.toggle("streetsafe-pointing", Boolean(hit && handlers.click));
    if (hit?.tooltip) tooltip.setLatLng(latlng).setContent(createElement("span", "", hit.tooltip)).addTo(map);
    else tooltip.remove();
  });
  new ResizeObserver(renderLayers).observe(container);

  map.packedLayers = {
    handlers,
    viewState,
    getSpec: () => spec,
    setSpec(nextSpec) {
      spec = nextSpec;
      renderLayers();
    },
  };
  return map.packedLayers;
}
