//! The notifications that each stream has not yet taken. A slow reader costs no memory: it falls behind instead.

use std::sync::{Arc, Condvar, Mutex, Weak};

use serde_json::Value;

const CAPACITY: usize = 1000;

type Notification = (String, Value);

pub(crate) struct Inbox {
    /// The session whose events the stream reads. With none it reads the changes to agents and sessions.
    session_id: Option<String>,
    /// `None` while the stream is behind.
    waiting: Mutex<Option<Vec<Notification>>>,
    news: Condvar,
}

impl Inbox {
    /// Waits for notifications. `None` says that some may have been missed.
    pub fn take(&self) -> Option<Vec<Notification>> {
        let nothing = |waiting: &mut Option<Vec<_>>| waiting.as_ref().is_some_and(Vec::is_empty);
        self.news.wait_while(self.waiting.lock().unwrap(), nothing).unwrap().replace(Vec::new())
    }

    pub fn fall_behind(&self) {
        self.waiting.lock().unwrap().take();
        self.news.notify_one();
    }

    fn put(&self, method: &str, params: &Value) {
        let mut waiting = self.waiting.lock().unwrap();
        match waiting.as_mut() {
            Some(queue) if queue.len() < CAPACITY => queue.push((method.to_owned(), params.clone())),
            _ => *waiting = None,
        }
        self.news.notify_one();
    }
}

#[derive(Default)]
pub(crate) struct Inboxes(Mutex<Vec<Weak<Inbox>>>);

impl Inboxes {
    pub fn open(&self, session_id: Option<String>) -> Arc<Inbox> {
        let inbox = Arc::new(Inbox { session_id, waiting: Mutex::new(Some(Vec::new())), news: Condvar::new() });
        self.0.lock().unwrap().push(Arc::downgrade(&inbox));
        inbox
    }

    pub fn deliver(&self, method: &str, params: Value) {
        let session_id = params["session_id"].as_str();
        if method == "session/changed" && params["session"].is_null() {
            self.wake_events(session_id); // Its streams learn from the journal that it is gone.
        }
        let addressee = session_id.filter(|_| method == "session/event");
        self.each(|inbox| inbox.session_id.as_deref() == addressee, |inbox| inbox.put(method, &params));
    }

    /// Makes the event streams of one session, or of all, catch up from the journal.
    pub fn wake_events(&self, session_id: Option<&str>) {
        let follows = |own: &str| session_id.unwrap_or(own) == own;
        self.each(|inbox| inbox.session_id.as_deref().is_some_and(follows), Inbox::fall_behind);
    }

    pub fn wake_all(&self) {
        self.each(|_| true, Inbox::fall_behind);
    }

    fn each(&self, chosen: impl Fn(&Inbox) -> bool, action: impl Fn(&Inbox)) {
        let mut inboxes = self.0.lock().unwrap();
        inboxes.retain(|inbox| inbox.strong_count() > 0);
        inboxes.iter().filter_map(Weak::upgrade).filter(|inbox| chosen(inbox)).for_each(|inbox| action(&inbox));
    }
}
