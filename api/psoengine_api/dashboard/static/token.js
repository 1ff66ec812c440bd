// The token lasts as long as the tab. A new tab borrows it from one that is open.
const KEY = "psoengine.token";
const tabs = new BroadcastChannel(KEY);
const BORROW_MILLISECONDS = 200;

export const storedToken = () => sessionStorage.getItem(KEY);
export const keepToken = (token) => sessionStorage.setItem(KEY, token);
export const forgetToken = () => sessionStorage.removeItem(KEY);

tabs.addEventListener("message", ({ data }) => {
  if (data === null && storedToken()) tabs.postMessage(storedToken());
  if (data && !storedToken()) keepToken(data);
});

/** The token from a `#token=` link, which then leaves the address bar, or else the one already held. */
export async function findToken() {
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (given !== null) {
    keepToken(given);
    history.replaceState(null, "", "#/");
  } else if (!storedToken()) {
    tabs.postMessage(null);
    await new Promise((resolve) => setTimeout(resolve, BORROW_MILLISECONDS));
  }
  return storedToken();
}
