export type { Mapping, SpaceLocation, SpaceSymbol } from "./records.ts";
export type { FindOptions, Space } from "./space.ts";
