import {
  type AppExplanation,
  appExplanationSchema,
  commandReplySchema,
  type ExplainRequest,
  explainRequestSchema,
  type FleetCommand,
  fleetCommandSchema,
} from "@flotilla/proto";
import type { Procedure } from "@flotilla/runtime";

/** Served by the leader, on `FLEET_COMMAND_SUBJECT`. */
export const commandProcedure: Procedure<FleetCommand, object> = {
  request: { name: "fleet command", version: 1, schema: fleetCommandSchema },
  reply: { name: "fleet command reply", version: 1, schema: commandReplySchema },
};

/** Served by each shard, on `explainSubject` of its incarnation. */
export const explainProcedure: Procedure<ExplainRequest, AppExplanation> = {
  request: { name: "explain request", version: 1, schema: explainRequestSchema },
  reply: { name: "explanation", version: 1, schema: appExplanationSchema },
};
