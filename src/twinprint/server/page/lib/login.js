// The page's half of a login. The other half is a cookie, which browsers also send to the host's other ports.
// This storage belongs to this port alone.

const NAME = "login-key";

const issued = new URLSearchParams(location.search).get("key");
if (issued) {
  localStorage.setItem(NAME, issued);
  history.replaceState(null, "", `/${location.hash}`);
}

const key = () => localStorage.getItem(NAME) ?? "";

export const keyHeader = () => ({ "Twinprint-Key": key() });

/** A URL for a picture, a video or a link, none of which can send a header. */
export const keyed = (path, query) => `${path}?${new URLSearchParams({ ...query, key: key() })}`;
