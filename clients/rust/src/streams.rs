//! Blocking iterators over the server's notifications.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use serde_json::from_value;

use crate::connection::Connection;
use crate::inbox::Inbox;
use crate::protocol::*;
use crate::{Client, Error, Result};

impl Client {
    /// A session's events after `after_seq`, in order and each once, however often the server is replaced.
    /// It starts no provider, and ends after an error or when the client is closed.
    pub fn events(&self, session_id: &str, after_seq: i64) -> Events {
        let inbox = self.inboxes().open(Some(session_id.to_owned()));
        inbox.fall_behind();
        Events {
            client: self.clone(),
            inbox,
            session_id: session_id.to_owned(),
            seq: after_seq,
            subscribed_on: Weak::new(),
            taken: VecDeque::new(),
            ended: false,
            stop: Arc::default(),
        }
    }

    /// The changes to agents and sessions from now on. It needs `watch`, and ends as `events` does.
    pub fn changes(&self) -> Changes {
        Changes { client: self.clone(), inbox: self.inboxes().open(None), taken: VecDeque::new(), ended: false }
    }
}

/// See [`Client::events`].
pub struct Events {
    client: Client,
    inbox: Arc<Inbox>,
    session_id: String,
    seq: i64,
    subscribed_on: Weak<Connection>,
    taken: VecDeque<SessionEvent>,
    ended: bool,
    stop: Arc<AtomicBool>,
}

impl Events {
    /// Ends the stream when `stop` is set and the session's streams are woken.
    pub(crate) fn until(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    fn wait(&mut self) -> Result<SessionEvent> {
        loop {
            match self.taken.pop_front() {
                Some(event) if event.seq == self.seq + 1 => {
                    self.seq = event.seq;
                    return Ok(event);
                }
                Some(event) if event.seq > self.seq => self.inbox.fall_behind(),
                Some(_) => {}
                None => self.refill()?,
            }
        }
    }

    fn refill(&mut self) -> Result<()> {
        if let Some(live) = self.inbox.take() {
            for (_, params) in live {
                self.taken.push_back(from_value(params)?);
            }
            return Ok(());
        }
        if self.stop.load(Ordering::SeqCst) {
            return Err(Error::Closed);
        }
        match self.read_journal(&self.client.connection()?) {
            Err(Error::Disconnected { .. }) => self.inbox.fall_behind(),
            outcome => outcome?,
        }
        Ok(())
    }

    fn read_journal(&mut self, connection: &Arc<Connection>) -> Result<()> {
        if !self.subscribed_on.ptr_eq(&Arc::downgrade(connection)) {
            self.client.events_subscribe(EventsSubscribeParams::new(&self.session_id))?;
            self.subscribed_on = Arc::downgrade(connection);
        }
        let params = EventsReadParams { after_seq: Some(self.seq), ..EventsReadParams::new(&self.session_id) };
        let page: EventsReadResult = connection.call("events/read", &params)?;
        if page.has_more {
            self.inbox.fall_behind();
        }
        self.taken.extend(page.events);
        Ok(())
    }
}

impl Iterator for Events {
    type Item = Result<SessionEvent>;

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = (!self.ended).then(|| self.wait())?;
        self.ended = outcome.is_err();
        unless_closed(outcome)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Agent(Box<AgentChanged>),
    Session(Box<SessionChanged>),
    /// The server was replaced, or this reader fell behind: list the agents and sessions again.
    Missed,
}

/// See [`Client::changes`].
pub struct Changes {
    client: Client,
    inbox: Arc<Inbox>,
    taken: VecDeque<Change>,
    ended: bool,
}

impl Changes {
    fn wait(&mut self) -> Result<Change> {
        loop {
            if let Some(change) = self.taken.pop_front() {
                return Ok(change);
            }
            let Some(live) = self.inbox.take() else {
                return self.client.connection().map(|_| Change::Missed);
            };
            for (method, params) in live {
                match method.as_str() {
                    "agent/changed" => self.taken.push_back(Change::Agent(from_value(params)?)),
                    "session/changed" => self.taken.push_back(Change::Session(from_value(params)?)),
                    _ => {}
                }
            }
        }
    }
}

impl Iterator for Changes {
    type Item = Result<Change>;

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = (!self.ended).then(|| self.wait())?;
        self.ended = outcome.is_err();
        unless_closed(outcome)
    }
}

fn unless_closed<T>(outcome: Result<T>) -> Option<Result<T>> {
    (!matches!(outcome, Err(Error::Closed))).then_some(outcome)
}
