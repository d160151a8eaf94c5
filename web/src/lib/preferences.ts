import { useEffect, useState, useSyncExternalStore } from "react";

/** A choice that this browser remembers, as a hook. */
function preference(name: string, initial: string) {
  const key = `etesian.${name}`;
  const changes = new EventTarget();
  const subscribe = (notify: () => void) => {
    changes.addEventListener("change", notify);
    return () => changes.removeEventListener("change", notify);
  };
  const set = (value: string) => {
    localStorage.setItem(key, value);
    changes.dispatchEvent(new Event("change"));
  };
  return function usePreference() {
    return [useSyncExternalStore(subscribe, () => localStorage.getItem(key) ?? initial), set] as const;
  };
}

export const useZone = preference("zone", "UTC");
export const useTheme = preference("theme", "system");
export const useFlow = preference("flow", "right");
export const useWrap = preference("wrap", "on");

/** The time, renewed every `interval` milliseconds; or never, for null. */
export function useNow(interval: number | null): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (interval === null) return;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return Date.now();
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · etesian`;
  }, [title]);
}
