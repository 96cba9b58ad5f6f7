import type { ComponentProps, ReactElement } from "react";

type SearchInputProps = Pick<ComponentProps<"input">, "ref" | "className" | "placeholder"> & {
  readonly label: string;
  readonly value: string;
  onChange(text: string): void;
};

export function SearchInput({ label, onChange, ...rest }: SearchInputProps): ReactElement {
  return (
    <input {...rest} type="search" aria-label={label} onChange={(event) => onChange(event.target.value)} />
  );
}
