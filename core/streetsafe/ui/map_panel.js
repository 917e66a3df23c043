// Connects a map in streamlit-folium's iframe to ui/map_panel.py.

// The server sends a layer once, and afterwards only its id. The iframe does not outlive its page, so the layers are
// cached in the parent window. They are stored as JSON, because an object would keep its iframe in memory.
const layerCacheByName = (parent.streetsafeLayerCache ??= new parent.Object());
let layerById, drawingRevision;

// streamlit-folium's own reports are debounced by 250 ms, and omit a second click on one point.
function sendEvent(type, details = {}) {
  window.Streamlit.setComponentValue({ id: Math.random(), type, ...details });
}

// Without this, the page's keyboard shortcuts would stop and its menus would stay open after a click on the map.
for (const type of ["keydown", "keyup", "pointerdown", "mousedown", "click"]) {
  addEventListener(type, (event) => frameElement.dispatchEvent(new parent[event.constructor.name](type, event)), true);
}

// Returns `layers` with each id replaced by its cached layer, or null if one is not cached.
function resolveLayers(name, layers) {
  layerById ??= new Map(Object.entries(layerCacheByName[name] ?? {}).map(([id, json]) => [id, JSON.parse(json)]));
  const resolvedLayers = layers.map((layer) => (layer.kind ? layer : layerById.get(layer.id)));
  if (resolvedLayers.includes(undefined)) return null;
  layerById = new Map(resolvedLayers.map((layer) => [layer.id, layer]));
  const cacheEntries = resolvedLayers.map((layer) => [layer.id, layerCacheByName[name]?.[layer.id] ?? JSON.stringify(layer)]);
  layerCacheByName[name] = parent.Object.fromEntries(cacheEntries);
  return resolvedLayers;
}

// The viewport is kept in `sessionStorage`, so that it persists across page navigation and reloads.
function restoreViewState(view, { name, session_id, reset_count }) {
  const storageKey = `streetsafe-viewport-${name}`;
  if (!view.handlers.move) {
    Object.assign(view.viewState, JSON.parse(sessionStorage.getItem(storageKey)));
    view.handlers.move = () => sessionStorage.setItem(storageKey, JSON.stringify(view.viewState));
  }
  // The server's counters restart in each session.
  if (view.viewState.session_id !== session_id) Object.assign(view.viewState, { session_id, reset_count: 0, request_id: null });
  if (view.viewState.reset_count !== reset_count) Object.assign(view.viewState, { reset_count, bounds: null });
}

function updateDrawing(map, { revision, vertices }) {
  if (revision === drawingRevision) return;
  drawingRevision = revision;
  let previousJson = JSON.stringify(vertices);
  map.drawing.onChange = (nextVertices) => {
    if (JSON.stringify(nextVertices) !== previousJson) sendEvent("draw", { revision, vertices: nextVertices });
    previousJson = JSON.stringify(nextVertices);
  };
  map.drawing.setVertices(vertices);
}

// streamlit-folium evaluates a call of this function whenever `update` changes.
function updateMap(map, update) {
  const view = map.packedLayers, layers = resolveLayers(update.name, update.spec.layers);
  if (!layers) return sendEvent("missing");
  map.getContainer().style.height = update.height === "stretch" ? "100vh" : `${update.height}px`;
  view.handlers.click = update.reports_clicks ? (lat, lon) => sendEvent("click", { lat, lon }) : null;
  view.handlers.home = update.reports_home ? () => sendEvent("home") : null;
  restoreViewState(view, update);
  view.setSpec({ ...update.spec, layers });
  if (update.drawing) updateDrawing(map, update.drawing);
}
