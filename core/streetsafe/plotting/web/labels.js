// Paints street name labels, so that a map without tiles is still readable.

const LABEL_HEIGHT_PIXELS = 12;
const SAME_NAME_GAP_PIXELS = 380;
const LABEL_GAP_PIXELS = 26;
const MAX_LABELS = 120;

// Returns the roads that have a name, each with that name, the longest first.
function selectNamedRoads(roads, names) {
  const computeDiagonal = (road) => Math.hypot(road.east - road.west, road.south - road.north);
  const named = roads.filter((road) => names[road.index]);
  return named.map((road) => ({ ...road, name: names[road.index] })).sort((road, other) => computeDiagonal(other) - computeDiagonal(road));
}

// Yields the midpoint and angle of each nearly straight segment of `path` that is `length` pixels long.
function* iterStraightSegments(path, worldSize, length) {
  let start = L.point(path[0] * worldSize, path[1] * worldSize), previous = start, accumulatedLength = 0;
  for (let i = 2; i < path.length; i += 2) {
    const next = L.point(path[i] * worldSize, path[i + 1] * worldSize);
    while (accumulatedLength + previous.distanceTo(next) >= length) {
      const end = previous.add(next.subtract(previous).multiplyBy((length - accumulatedLength) / previous.distanceTo(next)));
      if (start.distanceTo(end) > 0.97 * length) {
        yield { midpoint: start.add(end).divideBy(2), angle: Math.atan((end.y - start.y) / (end.x - start.x)) };
      }
      start = previous = end;
      accumulatedLength = 0;
    }
    accumulatedLength += previous.distanceTo(next);
    previous = next;
  }
}

function isTooClose(label, other) {
  const distance = label.midpoint.distanceTo(other.midpoint);
  return distance < (label.name === other.name ? SAME_NAME_GAP_PIXELS : (label.width + other.width) / 2 + LABEL_GAP_PIXELS);
}

function paintLabels(context, viewport, streets) {
  context.font = `500 ${LABEL_HEIGHT_PIXELS}px system-ui, sans-serif`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.fillStyle = "#4d5966";
  context.strokeStyle = "#f3f4f2";
  context.lineWidth = 3.5;
  // The canvas extends beyond the map. A label in that margin would suppress a visible label with the same name.
  const canvasBounds = L.bounds([viewport.west * viewport.worldSize, viewport.north * viewport.worldSize], [viewport.east * viewport.worldSize, viewport.south * viewport.worldSize]);
  const visibleBounds = canvasBounds.pad(-0.16);
  const labels = [];
  for (const street of streets) {
    if (labels.length >= MAX_LABELS) break;
    if (!intersectsBox(street, viewport)) continue;
    const width = (street.width ??= context.measureText(street.name).width);
    for (const path of street.paths) {
      for (const segment of iterStraightSegments(path, viewport.worldSize, width)) {
        const label = { ...segment, width, name: street.name };
        if (visibleBounds.contains(label.midpoint) && !labels.some((other) => isTooClose(label, other))) labels.push(label);
      }
    }
  }
  const offset = -clamp(13, 3 * viewport.zoom - 31, 19); // Clears the road, whose width grows with zoom.
  for (const { midpoint, angle, name } of labels) {
    context.save();
    context.translate(midpoint.x, midpoint.y);
    context.rotate(angle);
    context.strokeText(name, 0, offset);
    context.fillText(name, 0, offset);
    context.restore();
  }
}
