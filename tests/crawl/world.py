"""An invented social network, which the local servers show in each platform's format."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta


@dataclass(eq=False)
class Account:
    number: int
    name: str
    state: str = "active"
    """Or deleted, suspended, or protected: each platform's way of not being public."""
    domain: str = "home.example"
    hides_lists: bool = False
    followers: list["Account"] = field(default_factory=list)
    following: list["Account"] = field(default_factory=list)
    posts: list["Post"] = field(default_factory=list)
    """All three are newest first."""


@dataclass(eq=False)
class Post:
    number: int
    author: Account
    time: datetime
    text: str
    repost_of: "Post | None" = None
    quote_of: "Post | None" = None
    reply_to: "Post | None" = None
    visibility: str = "public"


class World:
    def __init__(self):
        self.accounts = {}
        self.posts = []

    def __getitem__(self, name):
        if name not in self.accounts:
            self.accounts[name] = Account(1000 + len(self.accounts), name)
        return self.accounts[name]

    def follow(self, follower, followee):
        if follower != followee and self[follower] not in self[followee].followers:
            self[followee].followers.insert(0, self[follower])
            self[follower].following.insert(0, self[followee])

    def post(self, name, days_ago, text="hello", **more):
        time = datetime.now(UTC) - timedelta(days=days_ago)
        post = Post(2**60 + len(self.posts), self[name], time, text, **more)
        self.posts.append(post)
        self[name].posts.append(post)
        self[name].posts.sort(key=lambda post: post.time, reverse=True)
        return post

    def recent_posts(self, days=30):
        since = datetime.now(UTC) - timedelta(days=days)
        return [post for post in self.posts if post.time > since]

    def follows(self):
        return [(a, follower) for a in self.accounts.values() for follower in a.followers]


def community(size=12, posts_each=4, hub_posts=25):
    """``hub``, its followers, and theirs. Posts span 50 days, and none is near the 30th."""
    world, rng = World(), random.Random(0)
    names = ["hub", *(f"user{number}" for number in range(1, size))]
    inner = names[1 : size * 2 // 3]
    for name in names[1:]:
        world.follow(name, "hub" if name in inner else rng.choice(inner))
        world.follow(name, rng.choice(names))
    ages = [rng.uniform(2, 29) for _ in range(hub_posts)] + [40, 45, 50]
    originals = [world.post("hub", age, "coffee is good") for age in ages]
    for name in names[1:]:
        for _ in range(posts_each):
            world.post(name, rng.uniform(1, 29), rng.choice(["coffee time", "tea time"]))
        world.post(name, 35)
        world.post(name, rng.uniform(0.1, 1), repost_of=rng.choice(originals[:hub_posts]))
    return world
