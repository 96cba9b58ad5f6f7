export { type Environment, gitEnvironment } from "@flotilla/render";
