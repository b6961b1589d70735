// The lists of open rooms and of scenes.

import type { RoomLabel, SceneLabel } from "../net/messages";
import { counted, find, make, setText } from "./dom";
import { emblem } from "./emblem";

interface Card {
  name: string;
  scene: string;
  about: string;
  activity: string;
}

function newCard({ name, scene }: Card): HTMLElement {
  const texts = [make("h3", {}, name), make("p"), make("p", { className: "live" })];
  const href = `/r/${encodeURIComponent(name)}`;
  return make("a", { className: "card", href }, emblem(scene), make("div", {}, ...texts));
}

/** Cards are kept between refreshes, or one would vanish under a finger or lose the focus. */
class Shelf {
  private cards = new Map<string, HTMLElement>();

  constructor(private readonly host: HTMLElement) {}

  show(cards: Card[]): void {
    const known = this.cards;
    this.cards = new Map();
    cards.forEach((card, index) => {
      const key = `${card.name}/${card.scene}`;
      const element = known.get(key) ?? newCard(card);
      const [about, activity] = element.querySelectorAll("p");
      setText(about, card.about);
      setText(activity, card.activity);
      this.cards.set(key, element);
      const there = this.host.children.item(index);
      if (there !== element) this.host.insertBefore(element, there);
    });
    while (this.host.children.length > cards.length) this.host.lastElementChild?.remove();
  }
}

export class Lobby {
  private readonly rooms = new Shelf(find("rooms"));
  private readonly scenes = new Shelf(find("scenes"));

  showRooms(rooms: RoomLabel[]): void {
    const cards = rooms.map(({ name, scene, viewers, particles, paused }) => ({
      name,
      scene,
      about: `${scene} · ${counted(particles, "particle")}`,
      activity: `${viewers} here${paused ? " · paused" : ""}`,
    }));
    this.rooms.show(cards);
  }

  showScenes(scenes: SceneLabel[]): void {
    const cards = scenes.map(({ name, description }) => ({
      name,
      scene: name,
      about: description ?? "",
      activity: "",
    }));
    this.scenes.show(cards);
  }
}
