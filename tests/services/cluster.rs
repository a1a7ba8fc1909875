//! NATS servers on loopback, which end with the test.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::Project;

struct Ports {
    client: u16,
    cluster: u16,
    monitor: u16,
}

/// Ports for this many servers. All are held until the last is found, so that none repeats.
fn free_ports(servers: usize) -> Vec<Ports> {
    let mut listeners = Vec::new();
    let mut next_port = || {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        listeners.push(listener);
        port
    };

    (0..servers)
        .map(|_| Ports {
            client: next_port(),
            cluster: next_port(),
            monitor: next_port(),
        })
        .collect()
}

fn urls(ports: impl Iterator<Item = u16>) -> String {
    let urls: Vec<_> = ports
        .map(|port| format!("nats://127.0.0.1:{port}"))
        .collect();
    urls.join(",")
}

pub struct Cluster {
    servers: Vec<Child>,
    ports: Vec<Ports>,
}

pub struct Stream {
    /// The number of the server that leads it.
    pub leader: usize,
    pub messages: u64,
}

pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(
            started.elapsed() < Duration::from_secs(90),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Cluster {
    pub fn start(project: &Project, size: usize, options: &str) -> Self {
        let mut started = Self {
            servers: Vec::new(),
            ports: free_ports(size),
        };
        let routes = urls(started.ports.iter().map(|ports| ports.cluster));

        for (number, ports) in started.ports.iter().enumerate() {
            let Ports {
                client,
                cluster,
                monitor,
            } = ports;
            let mut arguments = format!(
                "-a 127.0.0.1 -p {client} -m {monitor} -n n{number} -js -sd ../nats{number} \
                 {options}"
            );
            if size > 1 {
                arguments += &format!(
                    " --cluster_name test --cluster nats://127.0.0.1:{cluster} --routes {routes}"
                );
            }

            let server = project
                .program("nats-server")
                .args(arguments.split_whitespace())
                .stderr(Stdio::null())
                .spawn();
            started
                .servers
                .push(server.expect("nats-server is installed"));
        }

        for server in 0..size {
            wait_for("a server", || {
                let health = started.monitor_page(server, "healthz");
                health.filter(|health| health["status"] == "ok")
            });
        }
        started
    }

    pub fn url(&self) -> String {
        urls(self.ports.iter().map(|ports| ports.client))
    }

    /// Calls the first server's JetStream API, and waits until it has answered.
    pub fn ask(&self, call: &str) {
        let mut link = TcpStream::connect(("127.0.0.1", self.ports[0].client)).unwrap();
        link.set_read_timeout(Some(Duration::from_secs(20)))
            .unwrap();
        write!(
            link,
            "CONNECT {{}}\r\nSUB reply 1\r\nPUB $JS.API.{call} reply 0\r\n\r\n"
        )
        .unwrap();

        let mut lines = BufReader::new(link).lines();
        assert!(lines.any(|line| line.unwrap().starts_with("MSG reply")));
    }

    fn monitor_page(&self, server: usize, page: &str) -> Option<Value> {
        let mut link = TcpStream::connect(("127.0.0.1", self.ports[server].monitor)).ok()?;
        write!(link, "GET /{page} HTTP/1.0\r\n\r\n").ok()?;

        let mut response = String::new();
        link.read_to_string(&mut response).ok()?;
        let (_, body) = response.split_once("\r\n\r\n")?;
        serde_json::from_str(body).ok()
    }

    /// The stream, as some living server sees it.
    pub fn stream(&self) -> Option<Stream> {
        (0..self.servers.len()).find_map(|server| self.stream_seen_by(server))
    }

    fn stream_seen_by(&self, server: usize) -> Option<Stream> {
        let page = self.monitor_page(server, "jsz?streams=true")?;
        let stream = &page["account_details"][0]["stream_detail"][0];
        let leader = stream["cluster"]["leader"].as_str()?;

        Some(Stream {
            leader: leader.strip_prefix('n')?.parse().ok()?,
            messages: stream["state"]["messages"].as_u64()?,
        })
    }

    pub fn kill(&mut self, server: usize) {
        self.servers[server].kill().unwrap();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // A test may have killed one already.
        for server in &mut self.servers {
            let _ = server.kill();
            let _ = server.wait();
        }
    }
}
