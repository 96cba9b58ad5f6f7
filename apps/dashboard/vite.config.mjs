import { recordInputs } from "../../scripts/bundle-inputs.mjs";

const inputs = {
  name: "record-inputs",
  writeBundle(_options, bundle) {
    const modules = Object.values(bundle).flatMap((file) => file.moduleIds ?? []);
    // An id that starts with NUL is the bundler's own, and names no file.
    recordInputs(modules.filter((id) => !id.startsWith("\0")));
  },
};

export default { plugins: [inputs] };
