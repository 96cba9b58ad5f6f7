import { serveScripts } from "@flotilla/scripting/worker";

serveScripts();
