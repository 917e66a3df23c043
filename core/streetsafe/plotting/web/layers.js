// Creates a Leaflet layer from each layer spec of plotting/maps.py.
// Points and shapes are painted directly on a canvas, which scales to 500,000 features.

const HIDDEN_CLASS = 255;
const OUTLINE_COLOUR = "#1c2733", GLOW_COLOUR = `${OUTLINE_COLOUR}55`;

function decodeBytes(encoded) {
  if (typeof encoded !== "string") return encoded;
  const characters = atob(encoded), array = new Uint8Array(characters.length);
  for (let i = 0; i < array.length; i++) array[i] = characters.charCodeAt(i);
  return array;
}

const decodeJson = (encoded) => JSON.parse(new TextDecoder().decode(decodeBytes(encoded)));
const decodeIntegers = (encoded) => new Int32Array(decodeBytes(encoded).buffer);

// Leaflet parses strings as HTML, so all text is passed to it as DOM elements.
const createElement = (tag, className, text = "") => Object.assign(document.createElement(tag), { className, textContent: text });

// Projects microdegrees to Web Mercator world units (0 to 1). Returns interleaved x and y values.
function projectToMercator(encoded) {
  const degrees = decodeIntegers(encoded), coordinates = new Float64Array(degrees.length);
  for (let i = 0; i < coordinates.length; i += 2) {
    coordinates[i] = degrees[i] / 360e6 + 0.5;
    coordinates[i + 1] = 0.5 - Math.asinh(Math.tan((degrees[i + 1] * Math.PI) / 180e6)) / (2 * Math.PI);
  }
  return coordinates;
}

// Returns the shapes of a layer spec, each with its `index`, its `paths` in world units, and its bounding box.
function unpackShapes({ positions, lengths, geometry_indices }) {
  const coordinates = projectToMercator(positions), geometryIndices = decodeIntegers(geometry_indices), shapes = [];
  let start = 0;
  decodeIntegers(lengths).forEach((length, pathIndex) => {
    if (shapes.at(-1)?.index !== geometryIndices[pathIndex]) {
      shapes.push({ index: geometryIndices[pathIndex], paths: [], west: 1, east: 0, north: 1, south: 0 });
    }
    const shape = shapes.at(-1), path = coordinates.subarray(start, (start += 2 * length));
    shape.paths.push(path);
    for (let i = 0; i < path.length; i += 2) {
      shape.west = Math.min(shape.west, path[i]);
      shape.east = Math.max(shape.east, path[i]);
      shape.north = Math.min(shape.north, path[i + 1]);
      shape.south = Math.max(shape.south, path[i + 1]);
    }
  });
  return shapes;
}

const intersectsBox = (shape, box) =>
  shape.east >= box.west && shape.west <= box.east && shape.south >= box.north && shape.north <= box.south;

function addShapePath(context, shape, worldSize) {
  for (const path of shape.paths) {
    context.moveTo(path[0] * worldSize, path[1] * worldSize);
    for (let i = 2; i < path.length; i += 2) context.lineTo(path[i] * worldSize, path[i + 1] * worldSize);
  }
}

function strokePath(context, colour, width) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

// Returns the distance from a point to a shape in world units. It is 0 inside a filled shape.
function computeDistance(shape, point, filled) {
  let minDistance = Infinity, isInside = false;
  for (const path of shape.paths) {
    for (let i = 2; i < path.length; i += 2) {
      const from = L.point(path[i - 2], path[i - 1]), to = L.point(path[i], path[i + 1]);
      minDistance = Math.min(minDistance, L.LineUtil.pointToSegmentDistance(point, from, to));
      const crosses = from.y > point.y !== to.y > point.y;
      if (crosses && point.x < from.x + ((to.x - from.x) * (point.y - from.y)) / (to.y - from.y)) isInside = !isInside;
    }
  }
  return filled && isInside ? 0 : minDistance;
}

// A canvas slightly larger than the map. `paint(context, viewport)` draws in pixels from the Mercator origin.
// `viewport` has the canvas's bounding box in world units, `zoom`, and `worldSize` in pixels.
const CanvasLayer = L.Canvas.extend({
  options: { padding: 0.2 },
  // The map does the hit testing, so pointer events pass through to the drawn shapes and other layers below.
  _initContainer() {
    L.Canvas.prototype._initContainer.call(this);
    this._container.style.pointerEvents = "none";
  },
  // After a view reset, Leaflet positions the canvas at a fractional pixel offset, which blurs it.
  _reset() {
    L.Canvas.prototype._reset.call(this);
    L.DomUtil.setPosition(this._container, this._bounds.min);
  },
  _draw() {
    const zoom = this._map.getZoom(), worldSize = 256 * 2 ** zoom, origin = this._map.getPixelOrigin();
    const from = this._bounds.min.add(origin).divideBy(worldSize), to = this._bounds.max.add(origin).divideBy(worldSize);
    const context = this._ctx;
    context.save();
    context.translate(-origin.x, -origin.y);
    context.lineJoin = context.lineCap = "round";
    this.options.paint(context, { west: from.x, north: from.y, east: to.x, south: to.y, zoom, worldSize });
    context.restore();
  },
});

const clamp = (minimum, value, maximum) => Math.max(minimum, Math.min(value, maximum));

// Returns a width in pixels. The minimum is lower for a large `count`, to avoid overplotting.
const computeLineWidth = (count, zoom) => clamp(count > 1500 ? 1.5 : 6, 1.6 * (zoom - 11.5), 10);

function paintPoints(context, viewport, coordinates, classes, { colours, no_data_colour }) {
  const radius = classes.length > 3000 ? clamp(1.5, viewport.zoom - 11.5, 6) : clamp(4, viewport.zoom - 11.5, 6);
  const columns = Math.ceil(((viewport.east - viewport.west) * viewport.worldSize) / 2) + 1;
  const covered = new Uint8Array(columns * (Math.ceil(((viewport.south - viewport.north) * viewport.worldSize) / 2) + 1));
  // Later points occlude earlier ones, so iterating in reverse allows occluded points to be skipped.
  context.globalCompositeOperation = "destination-over";
  for (let i = classes.length - 1; i >= 0; i--) {
    const east = coordinates[2 * i], south = coordinates[2 * i + 1];
    if (classes[i] === HIDDEN_CLASS || east < viewport.west || east > viewport.east || south < viewport.north || south > viewport.south) continue;
    const cell = (((east - viewport.west) * viewport.worldSize) >> 1) + columns * (((south - viewport.north) * viewport.worldSize) >> 1);
    if (covered[cell]) continue;
    covered[cell] = 1;
    const x = east * viewport.worldSize, y = south * viewport.worldSize, colour = colours[classes[i]];
    context.fillStyle = colour ?? no_data_colour;
    if (radius < 3) {
      context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      continue;
    }
    context.beginPath();
    context.arc(x, y, colour ? radius : radius - 1, 0, 2 * Math.PI);
    strokePath(context, colour ? "#ffffff" : no_data_colour, colour ? 1 : 1.5);
    if (colour) context.fill();
  }
}

function paintShapes(context, viewport, shapes, classes, { colours, filled, style }) {
  const width = computeLineWidth(shapes.length, viewport.zoom);
  for (const shape of shapes) {
    if (!intersectsBox(shape, viewport)) continue;
    const colour = colours[classes[shape.index]], hasData = classes[shape.index] < colours.length - 1;
    context.beginPath();
    addShapePath(context, shape, viewport.worldSize);
    if (style === "outline") {
      strokePath(context, colour, 2.5);
    } else if (filled) {
      context.fillStyle = colour;
      context.globalAlpha = hasData ? 0.62 : 0.15;
      context.fill("evenodd");
      context.globalAlpha = 1;
      strokePath(context, hasData ? "#ffffff" : colour, 1);
    } else if (hasData) {
      if (width >= 4) strokePath(context, "#ffffff", width + 2.5);
      strokePath(context, colour, width);
    } else {
      strokePath(context, colour, Math.max(1, width / 3));
    }
  }
}

function paintRoads(context, viewport, roads) {
  const width = clamp(1.2, 1.9 * 1.55 ** (viewport.zoom - 13), 16);
  context.beginPath();
  for (const road of roads) if (intersectsBox(road, viewport)) addShapePath(context, road, viewport.worldSize);
  strokePath(context, "#cbd0d6", width + (width > 2.5 ? 2 : 0));
  if (width > 2.5) strokePath(context, "#ffffff", width);
}

function createMarker(location, content, options) {
  return L.marker(location, { icon: L.divIcon({ html: content, className: "", iconSize: [0, 0] }), keyboard: false, ...options });
}

// Each factory returns a `layer`. Hit-testable layers also return `findNearest(point, tolerance)`, in world units.
const LAYER_FACTORIES = {
  points(layerSpec) {
    const coordinates = projectToMercator(layerSpec.positions), classes = decodeBytes(layerSpec.classes);
    return {
      layer: new CanvasLayer({ pane: "points", paint: (context, viewport) => paintPoints(context, viewport, coordinates, classes, layerSpec) }),
      findNearest(point, tolerance) {
        let match = null, minDistance = tolerance * tolerance;
        for (let index = 0; index < classes.length; index++) {
          const squaredDistance = (coordinates[2 * index] - point.x) ** 2 + (coordinates[2 * index + 1] - point.y) ** 2;
          if (squaredDistance > minDistance || classes[index] === HIDDEN_CLASS) continue;
          minDistance = squaredDistance;
          match = { index };
        }
        return match;
      },
    };
  },

  shapes(layerSpec) {
    const classes = decodeBytes(layerSpec.classes);
    // Class 0 has the highest priority, so it is drawn last.
    const shapes = unpackShapes(layerSpec)
      .filter((shape) => classes[shape.index] !== HIDDEN_CLASS)
      .sort((first, second) => classes[second.index] - classes[first.index]);
    return {
      layer: new CanvasLayer({ pane: "overlayPane", paint: (context, viewport) => paintShapes(context, viewport, shapes, classes, layerSpec) }),
      findNearest(point, tolerance) {
        if (!layerSpec.tooltips) return null;
        const searchBox = { west: point.x - tolerance, east: point.x + tolerance, north: point.y - tolerance, south: point.y + tolerance };
        let match = null, minDistance = tolerance;
        for (const shape of shapes) {
          const distance = intersectsBox(shape, searchBox) ? computeDistance(shape, point, layerSpec.filled) : Infinity;
          if (distance > minDistance) continue;
          minDistance = distance;
          match = { index: shape.index, tooltip: layerSpec.tooltips[shape.index] };
        }
        return match;
      },
    };
  },

  roads(layerSpec) {
    const roads = unpackShapes(layerSpec), streets = selectNamedRoads(roads, layerSpec.names);
    return {
      layer: L.layerGroup([
        new CanvasLayer({ pane: "roads", paint: (context, viewport) => paintRoads(context, viewport, roads) }),
        new CanvasLayer({ pane: "labels", paint: (context, viewport) => paintLabels(context, viewport, streets) }),
      ]),
    };
  },

  highlight({ paths, colour, filled }) {
    const createLine = (color, weight, pane = "highlight") => L.polyline(paths, { color, weight, pane, interactive: false });
    if (filled) return { layer: createLine(OUTLINE_COLOUR, 3) };
    if (!colour) return { layer: createLine(GLOW_COLOUR, 22, "glow") };
    return { layer: L.layerGroup([createLine(OUTLINE_COLOUR, 19), createLine("#ffffff", 15), createLine(colour, 11)]) };
  },

  markers({ locations, labels, colours }) {
    const markers = locations.map((location, index) => {
      const markerElement = createElement("span", "streetsafe-pin", labels[index]);
      markerElement.style.borderColor = colours[index];
      return createMarker(location, markerElement, { zIndexOffset: -100 * index }).on("click", ({ target }) => {
        target._map.fire("click", { latlng: target.getLatLng() });
      });
    });
    return { layer: L.layerGroup(markers) };
  },

  ring({ location, heading }) {
    const ring = createElement("span", "streetsafe-ring");
    if (typeof heading === "number") ring.appendChild(createElement("i", "")).style.rotate = `${heading}deg`;
    return { layer: createMarker(location, ring, { interactive: false, zIndexOffset: 1000 }) };
  },
};
