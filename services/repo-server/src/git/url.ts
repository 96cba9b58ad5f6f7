export { submoduleUrl, transportOf } from "@flotilla/render";
