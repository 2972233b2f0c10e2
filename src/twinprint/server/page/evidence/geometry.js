// The transform that lays the original over the query. Points are in shares of width and height.

const AFFINE_ENOUGH = 0.003;

/** The least-squares solution of `rows`, each of which ends in its right-hand side. */
function solve(rows) {
  const unknowns = [...rows[0].keys()].slice(0, -1);
  const system = unknowns.map((i) => rows[0].map((_, j) => rows.reduce((sum, row) => sum + row[i] * row[j], 0)));
  // Normal equations are positive definite, so elimination needs no pivoting.
  for (const i of unknowns) {
    const pivot = system[i].map((value) => value / system[i][i]);
    system.forEach((row, n) => (system[n] = n === i ? pivot : row.map((value, j) => value - row[i] * pivot[j])));
  }
  return system.map((row) => row.at(-1));
}

function fit(from, to, perspective) {
  const rows = from.flatMap(([x, y], n) => {
    const [u, v] = to[n];
    const tilt = (value) => (perspective ? [-x * value, -y * value] : []);
    return [[x, y, 1, 0, 0, 0, ...tilt(u), u], [0, 0, 0, x, y, 1, ...tilt(v), v]];
  });
  return [...solve(rows), 0, 0].slice(0, 8);
}

function apply([a, b, c, d, e, f, g, h], [x, y]) {
  const depth = g * x + h * y + 1;
  return [(a * x + b * y + c) / depth, (d * x + e * y + f) / depth];
}

/** Eight numbers of a homography. It is affine where that fits, since rounding upsets a tilt. */
export function transformBetween(from, to) {
  const affine = fit(from, to, false);
  const miss = (point, n) => Math.hypot(...apply(affine, point).map((value, axis) => value - to[n][axis]));
  return from.length < 4 || Math.max(...from.map(miss)) < AFFINE_ENOUGH ? affine : fit(from, to, true);
}

/** For an element of this size in pixels. */
export function cssTransform([a, b, c, d, e, f, g, h], width, height) {
  const shape = width / height;
  const columns = [a, d / shape, 0, g / width, b * shape, e, 0, h / height, 0, 0, 1, 0, c * width, f * height, 0, 1];
  return `matrix3d(${columns.join()})`;
}

export const inShares = (polygon, [width, height]) => polygon.map(([x, y]) => [x / width, y / height]);
