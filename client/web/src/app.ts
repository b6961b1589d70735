import { Page } from "./ui/page";

new Page().start();
