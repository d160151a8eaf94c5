import { layOut, type Sketch } from "./layout";

// A large graph takes seconds, during which the page stays usable.
onmessage = ({ data }: MessageEvent<[Sketch, boolean]>) => postMessage(layOut(...data));
