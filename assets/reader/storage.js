// Browser storage, which may be full or forbidden. The reader then works from memory alone.

export function stored(name, fallback) {
  try {
    return JSON.parse(localStorage.getItem(name)) ?? fallback;
  } catch {
    return fallback;
  }
}

export function storedUnder(prefix) {
  try {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix));
    return names.map((name) => stored(name, null)).filter(Boolean);
  } catch {
    return [];
  }
}

/** Keep a value, or forget it when it is null. Returns whether that worked. */
export function keep(name, value) {
  try {
    if (value === null) localStorage.removeItem(name);
    else localStorage.setItem(name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
