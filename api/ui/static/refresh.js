// Replaces the live part of the page, so that scrolling and typing go on.
async function refresh() {
  let fresh = null;
  try {
    // Not location.href: fetch refuses an address that has a password in it.
    const reply = await fetch(location.origin + location.pathname + location.search);
    fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
  } catch {
    // The banner below says so.
  }
  document.getElementById("stale").hidden = fresh !== null;
  if (fresh) document.getElementById("live").replaceWith(fresh);
}

async function loop() {
  if (!document.hidden) await refresh();
  setTimeout(loop, 3000);
}

setTimeout(loop, 3000);
