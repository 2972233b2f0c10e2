import { svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  alert: `${RING}M12 7.5v5.5M12 16.4v.1`,
  code: "m8 7-5 5 5 5m8-10 5 5-5 5M13.5 5l-3 14",
  copies: "M9 9h11v11H9zM15 5.5V4H4v11h1.5",
  cross: "m6 6 12 12M18 6 6 18",
  down: "m6 9 6 6 6-6",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M4 15v5h16v-5",
  filter: "M4 5h16l-6 7.5V19l-4-2v-4.5z",
  folder: "M3.5 5.5h6l2 2.5h9v10.5h-17zm5.5 8h6m-2.5-2.5 2.5 2.5-2.5 2.5",
  key: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 1.3L20 4m-4 4 3 3",
  ticks: "m3.5 7 2 2L9 5.5M3.5 17l2 2L9 15.5M13 7.5h7.5M13 17.5h7.5",
  unlike: "M5 9.5h14M5 14.5h14M15.5 4l-7 16",
  eye: "M2.5 12S6 5.5 12 5.5 21.5 12 21.5 12 18 18.5 12 18.5 2.5 12 2.5 12zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  grid: "M4 4h6.5v6.5H4zm9.5 0H20v6.5h-6.5zM4 13.5h6.5V20H4zm9.5 0H20V20h-6.5z",
  keys: "M3 6h18v12H3zm4 4h.1M10.3 10h.1m3.2 0h.1m3.2 0h.1M8 14.5h8",
  leave: "M10 4H5v16h5m5-12 4 4-4 4m4-4H9",
  pause: "M8.5 5v14m7-14v14",
  picture: "M3.5 5h17v14h-17zm0 11 5-5 4 4 2.5-2.5 5.5 5.5M15.5 9h.1",
  play: "M7.5 5v14l11-7z",
  plus: "M12 5v14M5 12h14",
  refresh: "M20 5v5h-5m4.6-.5A8 8 0 1 0 19.4 15",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM20 20l-4.8-4.8",
  theme: `${RING}M12 3v18m0-13.5 6.5-1.5M12 12l8.5-2M12 16.5l8.5-2`,
  tick: "m5 12.5 4.5 4.5L19 7.5",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l.8 13h9.4l.8-13",
  tray: "M3.5 13.5 6 5h12l2.5 8.5V19h-17zm0 0h5l1 2.5h5l1-2.5h5",
  undo: "M8.5 5 4 9.5 8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H11",
  up: "m6 15 6-6 6 6",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v5h16v-5",
  wipe: "m9 8-4 4 4 4m6-8 4 4-4 4",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}
