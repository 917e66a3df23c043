// Restricts a Leaflet.draw control to one shape, whose vertices are known before it is finished.

function mergeDeeply(target, source) {
  for (const [key, value] of Object.entries(source)) {
    if (typeof value === "string") target[key] = value;
    else mergeDeeply(target[key], value);
  }
}

// Leaflet.draw parses `labels` as HTML, so they must not contain users' text.
function setDrawLabels(_map, labels) {
  mergeDeeply(L.drawLocal, labels);
}

// Sets `map.drawing`. Its `setVertices` resumes drawing from a list of [lat, lon], and its `onChange` receives one.
function addDrawing(control, shape) {
  const map = control._map, finishedShapes = control.options.edit.featureGroup;
  const tool = control._toolbars.draw._modes[shape].handler;
  let unfinishedVertices = [], syncTimeout;

  function syncVertices() {
    const [finishedShape] = finishedShapes.getLayers();
    if (!finishedShape) tool.enable();
    const vertices = finishedShape?.getLatLngs().flat() ?? unfinishedVertices;
    map.drawing.onChange?.(vertices.map((vertex) => [vertex.lat, vertex.wrap().lng]));
  }

  map.on("draw:drawstart", () => finishedShapes.clearLayers());
  map.on("draw:drawstop", () => (unfinishedVertices = []));
  map.on("draw:drawvertex", ({ layers }) => (unfinishedVertices = layers.getLayers().map((marker) => marker.getLatLng())));
  // One action fires several events, and the state is consistent only after the last.
  map.on("draw:drawstart draw:drawvertex draw:drawstop draw:editvertex draw:editstop", () => {
    clearTimeout(syncTimeout);
    syncTimeout = setTimeout(syncVertices);
  });

  map.drawing = {
    setVertices(vertices) {
      tool.disable();
      tool.enable();
      for (const vertex of vertices) tool.addVertex(L.latLng(vertex));
    },
  };
}
