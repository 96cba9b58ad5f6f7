import { type ReactElement, useSyncExternalStore } from "react";

type Theme = "light" | "dark";
const THEME_KEY = "flotilla.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function currentTheme(): Theme {
  const chosen = localStorage.getItem(THEME_KEY);
  if (chosen === "light" || chosen === "dark") return chosen;
  return prefersDark.matches ? "dark" : "light";
}

function applyTheme(): void {
  document.documentElement.dataset.theme = currentTheme();
  dispatchEvent(new Event("themechange"));
}
prefersDark.addEventListener("change", applyTheme);
applyTheme();

function subscribe(listener: () => void): () => void {
  addEventListener("themechange", listener);
  return () => removeEventListener("themechange", listener);
}

/** The system's, until the user picks one. */
export function useTheme(): Theme {
  return useSyncExternalStore(subscribe, currentTheme);
}

export function ThemeSwitch(): ReactElement {
  const other = useTheme() === "dark" ? "light" : "dark";
  const choose = (): void => {
    localStorage.setItem(THEME_KEY, other);
    applyTheme();
  };
  return (
    <button type="button" className="quiet" onClick={choose}>
      {other === "dark" ? "Dark theme" : "Light theme"}
    </button>
  );
}
